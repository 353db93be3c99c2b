"""The item table: a CSV with a row for each stimulus of a design."""

import hashlib
import json
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from statistics import multimode
from typing import Any

from ..errors import SortalError, choose_from, did_you_mean
from ..tables.reader import Reading, read_table, strictly_first
from ..tables.table import Table, column_key, is_missing, one_spelling
from .logged import HIDDEN, has_inference
from .phases import Phase
from .schema import Design, Dimension, Item
from .values import MOST_TRIALS, Condition, Features, applies, matches

logger = logging.getLogger("sortal")


def path_in_study(folder: Path, name: str) -> Path:
    """The path of a file that the design names. Refuses one outside the study's folder."""
    relative = PureWindowsPath(name)  # reads both kinds of slash
    if relative.anchor or ".." in relative.parts:
        raise SortalError(
            f"{folder}: '{name}' lies outside the study. Copy the file into the study's folder, "
            "and give its path from there."
        )
    return folder.joinpath(*relative.parts)


def read_dimension(
    table: Table, name: str, dimension: Dimension, may_lack: Sequence[bool]
) -> list[Any]:
    """A dimension's values. Rows marked in `may_lack`, such as practice, may be empty."""
    if not any(may_lack):
        return table.choices(name, dimension.values) if dimension.values else table.numbers(name)
    rows = [row for row, cell in enumerate(table.text(name)) if cell or not may_lack[row]]
    return spread(read_dimension(table.subset(rows), name, dimension, ()), rows, len(table))


def spread(values: Sequence[Any], rows: Sequence[int], length: int) -> list[Any]:
    """A column with these values in these rows, and empty text in the rest."""
    known = dict(zip(rows, values, strict=True))
    return [known.get(row, "") for row in range(length)]


def with_items(design: Design, folder: Path) -> Design:
    """The design with its item table loaded, and the phase lengths that follow from it."""
    if design.items is None:
        return design
    path = path_in_study(folder, design.items.file)
    wanted = [*design.dimensions, "label"] if len(design.generators) == 1 else ["phase", "label"]
    rows = strictly_first(partial(_read_items, path, design), wanted)
    design = with_rows(design, rows)
    phases = tuple(_with_length(design, phase) for phase in design.phases)
    return design.model_copy(update={"phases": phases})


def with_rows(design: Design, rows: Sequence[Item]) -> Design:
    assert design.items is not None
    items = design.items.model_copy(update={"rows": tuple(rows)})
    return design.model_copy(update={"items": items})


def item_columns(design: Design) -> dict[str, list[str]]:
    """The item table as text, which reads back as the same rows."""
    assert design.items is not None
    often = design.items.frequency
    rows = [
        {"phase": "|".join(item.phases)}
        | {factor: item.condition.get(factor, "") for factor in design.factors}
        | item.tags
        | {
            name: str(value).removesuffix(".0" * isinstance(value, float))
            for name, value in item.features.items()
        }
        | ({"context": item.context} if design.contexts else {})
        | {"label": item.label}
        | ({often: str(item.times)} if often else {})
        for item in design.items.rows
    ]
    return {name: [row[name] for row in rows] for name in rows[0]}


def items_digest(design: Design) -> str:
    """Changes with any edit to the items or to the way in which they are ordered."""
    content = [design.items and item_columns(design), [phase.order for phase in design.phases]]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def _with_length(design: Design, phase: Phase) -> Phase:
    if not design.lists_items_of(phase):
        return phase
    conditions = (condition for condition in design.conditions if applies(phase.only, condition))
    counts = (len(items_for(design, phase, condition)) for condition in conditions)
    block = phase.block or math.lcm(*counts) or None
    return phase.model_copy(update={"block": block, "max_trials": phase.max_trials or block})


def items_for(design: Design, phase: Phase, condition: Condition) -> list[Item]:
    """The items of one phase and condition, each repeated by its frequency.

    An item with no context appears once in every context.
    """
    assert design.items is not None
    return [
        copy
        for item in design.items.rows
        if matches(item.condition, condition) and item.appears_in(phase)
        for context in ([item.context] if item.context else design.contexts or [""])
        for copy in [item.model_copy(update={"context": context})] * item.times
    ]


def better_answers(design: Design, items: Sequence[Item]) -> list[str]:
    """The response that scores as right for each item.

    That is its label or, if labels are probabilistic, its commonest label. It is empty for a tie.
    """
    if not (design.items and design.items.probabilistic):
        return [item.label for item in items]
    stimuli = [(*item.features.values(), item.context, item.tags.get("image")) for item in items]
    counts: dict[object, Counter[str]] = defaultdict(Counter)
    for stimulus, item in zip(stimuli, items, strict=True):
        counts[stimulus][item.label] += 1
    commonest = {stimulus: multimode(labels.elements()) for stimulus, labels in counts.items()}
    return [commonest[stimulus][0] if len(commonest[stimulus]) == 1 else "" for stimulus in stimuli]


def _read_items(path: Path, design: Design, reading: Reading) -> tuple[Item, ...]:
    table = read_table(path, reading)
    tags = {tag: table.text(tag) for tag in _tag_columns(table, design)}
    if has_inference(design) and HIDDEN in tags:
        tags[HIDDEN] = table.converted(HIDDEN, partial(_hidden_in, design))
    phases = [
        _phases_in(cell, table, row, design)
        for row, cell in enumerate(table.optional_text("phase"))
    ]
    practice = {phase.name for phase in design.phases if phase.practice}
    is_practice = [bool(names) and practice >= set(names) for names in phases]
    features = _features(table, design, is_practice)
    table.text("label")[:] = ["" if is_missing(cell) else cell for cell in table.text("label")]
    labels = table.choices("label", design.all_labels, optional=True)
    contexts = table.choices("context", design.contexts, optional=True)
    levels = {
        factor: table.choices(factor, values, optional=True)
        for factor, values in design.factors.items()
    }
    times = _frequencies(table, design)
    for notice in table.omissions():
        logger.warning(notice)
    return tuple(
        Item(
            features=features[row],
            label=labels[row],
            context=contexts[row],
            phases=phases[row],
            condition={factor: cells[row] for factor, cells in levels.items() if cells[row]},
            tags={tag: " ".join(cells[row].splitlines()) for tag, cells in tags.items()},
            times=times[row],
        )
        for row in range(len(table))
        if times[row]
    )


def _features(table: Table, design: Design, is_practice: Sequence[bool]) -> list[Features]:
    columns = []
    for name, dimension in design.dimensions.items():
        if all(is_practice) and table.find(name) is None:
            values: list[Any] = [""] * len(table)
        else:
            values = read_dimension(table, name, dimension, is_practice)
        low, high = dimension.range or (-math.inf, math.inf)
        for row, value in enumerate(values):
            if isinstance(value, float) and not low <= value <= high:
                problem = f"{value:g} is outside {low:g} to {high:g}"
                raise table.error(row, name, f"{problem}. Correct it, or widen the range.")
        columns.append(values)
    return [dict(zip(design.dimensions, row, strict=True)) for row in zip(*columns, strict=True)]


def _frequencies(table: Table, design: Design) -> list[int]:
    assert design.items is not None
    if (column := design.items.frequency) is None:
        return [1] * len(table)
    counts = table.numbers(column, optional=True)
    for row, count in enumerate(counts):
        if count < 0 or count % 1 > 0:
            raise table.error(row, column, f"{count:g} is not a count. Give the times in a block.")
    times = [1 if math.isnan(count) else int(count) for count in counts]
    if sum(times) > MOST_TRIALS:
        raise SortalError(
            f"{table.path}, column '{column}': the frequencies come to {sum(times):,}, and the "
            f"limit is {MOST_TRIALS:,}. Give the times in one block."
        )
    return times


def _tag_columns(table: Table, design: Design) -> list[str]:
    optional = ["label", "context", "phase", *design.factors]
    asked = [HIDDEN] if has_inference(design) else []
    heard = ["sound"] if any(look.kind == "sounds" for look in design.stimulus_sets) else []
    counts = filter(None, [design.items.frequency] if design.items else [])
    known = {table.find(name) for name in (*optional, *design.dimensions, *counts)}
    spelled = {
        column_key(name): name
        for name in ("image", *heard, "condition", *asked, *design.analysis.transfer_by)
    }
    tags = [spelled.get(column_key(name), name) for name in table.columns if name not in known]
    absent = [name for name in (*optional, *asked) if table.find(name) is None]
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


def _hidden_in(design: Design, cell: str) -> str:
    known, names = design.dimensions_of("nominal"), [name.strip() for name in cell.split("|")]
    spelling = one_spelling(filter(None, names), known)
    for name, meant in spelling.items():
        if meant not in known:
            raise ValueError(
                f"'{name}' is not a nominal dimension. Join several with |. "
                f"{choose_from(name, known)}"
            )
    return "|".join(spelling.values())


def _phases_in(cell: str, table: Table, row: int, design: Design) -> tuple[str, ...]:
    known = design.phase_names
    names = [name.strip() for name in cell.split("|") if name.strip()]
    spelling = one_spelling(names, known)
    for name in names:
        if spelling[name] not in known:
            raise table.error(row, "phase", f"'{name}' is not a phase. {choose_from(name, known)}")
    return tuple(spelling[name] for name in names)
