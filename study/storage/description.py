"""The Psych-DS description of a study's data, which is also its codebook."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..design.schema import Design
from ..files import read_text
from .columns import log_columns
from .transaction import Transaction

DESCRIPTION_FILE = "dataset_description.json"

_SIMULATED = "SIMULATED DATA: no person gave these responses. "


def description_of(path: Path, designs: Iterable[Design], *, simulated: bool = False) -> bytes:
    """The content of the description for these designs' logs. It keeps the user's additions."""
    designs = list(designs)
    columns = {column.name: column for design in designs for column in log_columns(design)}
    try:
        old = json.loads(read_text(path)) if path.exists() else {}
    except json.JSONDecodeError:
        # It is being edited by hand, which must neither stop a session nor be overwritten.
        return path.read_bytes()
    description = str(old.get("description", "Trials of a category-learning study."))
    new = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": designs[-1].name,
        **old,
        "description": (_SIMULATED if simulated else "") + description.removeprefix(_SIMULATED),
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": column.description}
            for name, column in columns.items()
        ],
    }
    if new == old:
        return path.read_bytes()
    return (json.dumps(new, indent=2, ensure_ascii=False) + "\n").encode("utf-8")


def describe_data(
    transaction: Transaction, folder: Path, designs: Iterable[Design], *, simulated: bool = False
) -> None:
    path = folder / DESCRIPTION_FILE
    transaction.write(path, description_of(path, designs, simulated=simulated), sync=True)
