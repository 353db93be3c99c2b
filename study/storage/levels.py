"""Taking a withdrawn person's levels out of an imported design.

An import adds each level that it meets, and a model's priors and chance levels depend on how many
there are. A level that nobody else had would let the person go on shaping everyone's fits.
"""

import logging
from pathlib import Path
from typing import Any

import tomlkit

from ..design.reading import parse_design
from ..errors import SortalError, listed
from ..files import read_text, write_atomically
from ..tables.reader import Reading, read_table
from ..tables.table import spelling_key
from .folder import Study

logger = logging.getLogger("sortal")


def drop_levels_of(study: Study, participant: str) -> None:
    """Remove the levels that only this person had. Call it before their log is deleted."""
    try:
        if not study.design.runnable and (dropped := _levels_only_of(study, participant)):
            write_atomically(study.design_path, _without(study.design_path, dropped))
            names = (f"{name} = {level}" for name, values in dropped.items() for level in values)
            logger.warning(f"Only they had {listed(names, 8)}, so study.toml no longer has it.")
    except (SortalError, OSError) as error:
        logger.warning(
            "study.toml may list values that only they had, and which change everyone's fits. "
            f"Remove those yourself, since it could not be done for you: {error}"
        )


def _levels_only_of(study: Study, participant: str) -> dict[str, list[str]]:
    design, found = study.design, study.find(participant)
    if found is None or not found[0].exists():
        return {}
    levels = {name: dimension.values for name, dimension in design.dimensions.items()}
    levels |= {"context": design.contexts, "label": design.labels}

    def used_in(log: Path) -> set[tuple[str, str]]:
        table = read_table(log, Reading(wanted=("participant", "trial"), strict=True))
        columns = [*((name, name) for name in levels), ("label", "response")]
        cells = ((name, cell) for name, column in columns for cell in set(table.text(column)))
        return {(name, spelling_key(cell)) for name, cell in cells}

    declared = {(name, spelling_key(level)) for name in levels for level in levels[name]}
    unique = used_in(found[0]) & declared
    for log, record in study.records().items():
        if unique and not study.has_withdrawn(record.participant):
            unique -= used_in(log)
    dropped = {}
    for name, values in levels.items():
        theirs = [value for value in values if (name, spelling_key(value)) in unique]
        if theirs and len(values) - len(theirs) >= (2 if name == "label" else 1):
            dropped[name] = theirs
    return dropped


def _without(path: Path, dropped: dict[str, list[str]]) -> str:
    document: Any = tomlkit.parse(read_text(path))
    for name, levels in dropped.items():
        is_dimension = name not in ("context", "label")
        table, key = (
            (document["dimensions"][name], "values") if is_dimension else (document, f"{name}s")
        )
        table[key] = [value for value in table[key] if str(value) not in levels]
    parse_design(text := tomlkit.dumps(document), path)
    return text
