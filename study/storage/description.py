"""The Psych-DS description of a study's data, which is also its codebook."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..design.schema import Design
from ..files import read_text, write_atomically
from .columns import log_columns

_SIMULATED = "SIMULATED DATA: no person gave these responses. "


def write_description(folder: Path, designs: Iterable[Design], *, simulated: bool = False) -> None:
    """Describe the columns that logs of these designs have, keeping what the user has added."""
    path = folder / "dataset_description.json"
    designs = list(designs)
    columns = {column.name: column for design in designs for column in log_columns(design)}
    try:
        old = json.loads(read_text(path)) if path.exists() else {}
    except json.JSONDecodeError:
        return  # being edited by hand; that must neither stop a session nor be overwritten
    description = str(old.get("description", "Trials of a category-learning study."))
    new = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": designs[-1].name,
        **old,
        "description": _SIMULATED * simulated + description.removeprefix(_SIMULATED),
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": column.description}
            for name, column in columns.items()
        ],
    }
    if new != old:
        write_atomically(path, json.dumps(new, indent=2, ensure_ascii=False) + "\n")
