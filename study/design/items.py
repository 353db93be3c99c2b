"""The item table: a CSV with a row for each stimulus of a design."""

import logging
import math
from functools import partial
from pathlib import Path, PureWindowsPath

from ..errors import SortalError, choose_from, did_you_mean
from ..tables.reader import Reading, read_table, strictly_first
from ..tables.table import Table, is_missing, loose, one_spelling
from .schema import Condition, Design, Features, Item, Phase, matches

logger = logging.getLogger("sortal")

_OWN_COLUMNS = ("label", "context", "phase")


def path_in_study(folder: Path, name: str) -> Path:
    """A file that the design names. It must travel with the folder, so it must lie inside."""
    relative = PureWindowsPath(name)  # reads both kinds of slash
    if relative.anchor or ".." in relative.parts:
        raise SortalError(
            f"{folder}: '{name}' lies outside the study. Copy the file into the study's folder, "
            "and give its path from there."
        )
    return folder.joinpath(*relative.parts)


def read_features(table: Table, design: Design) -> list[Features]:
    columns = [
        table.choices(name, dimension.values) if dimension.values else table.numbers(name)
        for name, dimension in design.dimensions.items()
    ]
    return [dict(zip(design.dimensions, row, strict=True)) for row in zip(*columns, strict=True)]


def with_items(design: Design, folder: Path) -> Design:
    """The design with its item table loaded, and the phase lengths that follow from it."""
    if design.items is None:
        return design
    path = path_in_study(folder, design.items.file)
    rows = strictly_first(partial(_read_items, path, design), [*design.dimensions, "label"])
    design = design.model_copy(update={"items": design.items.model_copy(update={"rows": rows})})
    phases = []
    for phase in design.phases:
        counts = [len(items_for(design, phase, condition)) for condition in design.conditions]
        block = phase.block or math.lcm(*counts) or None
        lengths = {"block": block, "max_trials": phase.max_trials or block}
        phases.append(phase.model_copy(update=lengths))
    return design.model_copy(update={"phases": tuple(phases)})


def items_for(design: Design, phase: Phase, condition: Condition) -> list[Item]:
    """The items of one phase and condition. One with no context appears in every context."""
    assert design.items is not None
    return [
        item.model_copy(update={"context": context})
        for item in design.items.rows
        if matches(item.condition, condition) and (not item.phases or phase.name in item.phases)
        for context in ([item.context] if item.context else design.contexts or [""])
    ]


def _read_items(path: Path, design: Design, reading: Reading) -> tuple[Item, ...]:
    table = read_table(path, reading)
    features = read_features(table, design)
    _check_ranges(table, design)
    table.text("label")[:] = ["" if is_missing(cell) else cell for cell in table.text("label")]
    labels = table.choices("label", design.labels, optional=True)
    contexts = table.choices("context", design.contexts, optional=True)
    levels = {
        factor: table.choices(factor, values, optional=True)
        for factor, values in design.factors.items()
    }
    tags = {tag: table.text(tag) for tag in _tag_columns(table, design)}
    phases = table.optional_text("phase")
    for notice in table.omissions():
        logger.warning(notice)
    return tuple(
        Item(
            features=features[row],
            label=labels[row],
            context=contexts[row],
            phases=_phases_in(phases[row], table, row, design),
            condition={factor: cells[row] for factor, cells in levels.items() if cells[row]},
            tags={tag: " ".join(cells[row].splitlines()) for tag, cells in tags.items()},
        )
        for row in range(len(table))
    )


def _tag_columns(table: Table, design: Design) -> list[str]:
    optional = [*_OWN_COLUMNS, *design.factors]
    known = {table.find(name) for name in (*optional, *design.dimensions)}
    spelled = {loose(name): name for name in ("image", "condition", *design.analysis.transfer_by)}
    tags = [spelled.get(loose(name), name) for name in table.columns if name not in known]
    absent = [name for name in optional if table.find(name) is None]
    for tag in tags:
        # An absent column means "all", so a mistyped one would show everyone every item.
        if hint := did_you_mean(tag, absent, similarity=0.8):
            raise SortalError(
                f"{table.path} has a column '{tag}' that the design does not know. {hint}"
                "Correct it, or give it a more distinct name."
            )
    if "condition" in tags:
        raise SortalError(
            f"{table.path} has a column 'condition', but study.toml has no factor of that name. "
            "Add it under [factors], or name the column after the factor that it holds."
        )
    return tags


def _phases_in(cell: str, table: Table, row: int, design: Design) -> tuple[str, ...]:
    known = [phase.name for phase in design.phases]
    names = [name.strip() for name in cell.split("|") if name.strip()]
    spelling = one_spelling(names, known)
    for name in names:
        if spelling[name] not in known:
            raise table.error(row, "phase", f"'{name}' is not a phase. {choose_from(name, known)}")
    return tuple(spelling[name] for name in names)


def _check_ranges(table: Table, design: Design) -> None:
    for name, dimension in design.dimensions.items():
        if dimension.range:
            low, high = dimension.range
            for row, value in enumerate(table.numbers(name)):
                if not low <= value <= high:
                    problem = f"{value:g} is outside {low:g} to {high:g}"
                    raise table.error(row, name, f"{problem}. Correct it, or widen the range.")


def materials_of(design: Design) -> list[str]:
    """The item table and the images. A font is not counted: its licence may forbid sharing."""
    if design.items is None:
        return []
    images = (item.tags["image"] for item in design.items.rows if item.tags.get("image"))
    return [design.items.file, *dict.fromkeys(images)]
