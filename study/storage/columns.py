"""The columns of a trial log: one list for the writer, reader, importer and codebook."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from ..design.items import read_dimension
from ..design.logged import has_ratings, has_roles, is_probabilistic, planned_tags
from ..design.schema import Design
from ..tables.table import Table
from ..trial import CATCH, CATEGORY, PRACTICE, Response, Trial
from .record import SessionRecord

LogValues = dict[str, list[Any]]
"""Trials as a list for each column that is not derived."""


@dataclass(frozen=True)
class Column:
    """A column that is taken from a trial or its response, and is read back from the log."""

    name: str
    description: str
    take: Callable[[Trial, Response], object]
    read: Callable[[Table, str], list[Any]]


@dataclass(frozen=True)
class DerivedColumn:
    """A column computed from the record and the other columns. It is never read back."""

    name: str
    description: str
    derive: Callable[[SessionRecord, LogValues], list[Any]]


def log_columns(design: Design) -> list[Column | DerivedColumn]:
    phases = design.phase_names
    return [
        DerivedColumn(
            "participant",
            "The participant's ID, as text",
            lambda record, values: _repeated(record.participant, values),
        ),
        DerivedColumn("trial", "The trial's number, from 1 across phases", _numbers),
        Column("phase", "The name of the phase", lambda t, _: t.phase, _one_of(phases)),
        Column("block", "The block's number within its phase", lambda t, _: t.block, _whole),
        *map(_factor, design.between),
        *([_ROLE] if has_roles(design) else []),
        *(_dimension(name, design) for name in design.dimensions),
        *(_tag(name, about, design) for name, about in tags_of(design).items()),
        *_outcome(design),
        *([_RATING] if has_ratings(design) else []),
        *([_RATING_RT] if has_ratings(design) and design.runnable else []),
        *(
            _measured_cell(name, design.added_columns[name].description)
            for name in measured_of(design)
        ),
        *(_presentation(design) if design.runnable else ()),
        # Last and never empty, so that a row which ends with it is known to be whole.
        DerivedColumn(
            "source",
            "human, pilot, imported or simulated",
            lambda record, values: _repeated(record.source, values),
        ),
    ]


def _factor(name: str) -> DerivedColumn:
    return DerivedColumn(
        name,
        "A between-subjects factor",
        lambda record, values: _repeated(record.slot.condition[name], values),
    )


def _dimension(name: str, design: Design) -> Column:
    dimension = design.dimensions[name]

    def read(table: Table, name: str) -> list[Any]:
        roles = table.text("role") if has_roles(design) else []
        return read_dimension(table, name, dimension, list(map(bool, roles)))

    about = f"A {dimension.kind} dimension of the item"
    return Column(name, about, lambda trial, _: trial.features[name], read)


def tags_of(design: Design) -> dict[str, str]:
    """The keys of a trial's tags, and their meanings."""
    return dict.fromkeys(design.tags, "A fact about the item") | planned_tags(design)


def measured_of(design: Design) -> list[str]:
    """The keys of a response's cells."""
    return [name for name, column in design.added_columns.items() if column.is_measured]


def _measured_cell(name: str, about: str) -> Column:
    return Column(name, about, lambda _, response: response.cells.get(name, ""), Table.text)


def _tag(name: str, about: str, design: Design) -> Column:
    read = _one_of(design.factors[name]) if name in design.repeated else Table.optional_text
    return Column(name, about, lambda trial, _: trial.tags[name], read)


def _outcome(design: Design) -> list[Column | DerivedColumn]:
    label, only_classifies = _one_of([*design.all_labels, ""]), design.session_format == 1
    contexts = design.contexts if design.contexts and only_classifies else [*design.contexts, ""]

    def response(table: Table, name: str) -> list[Any]:
        if only_classifies:
            return label(table, name)
        asking = [row for row, asked in enumerate(table.text("asked")) if asked == CATEGORY]
        chosen = dict(zip(asking, label(table.subset(asking), name), strict=True))
        return [chosen.get(row, cell) for row, cell in enumerate(table.text(name))]

    procedure = [
        Column("asked", "What was asked, if anything", lambda t, _: t.asked, Table.text),
        Column("answer", "The response that is right, if any", lambda t, _: t.answer, Table.text),
        Column("taught", "The category that was revealed, if any", lambda t, _: t.taught, label),
    ]
    chosen, right = (
        ("The category chosen", "the label, else 0; empty without a label")
        if only_classifies
        else ("What was answered", "the answer, else 0; empty without an answer")
    )
    return [
        Column("context", "The item's context, if any", lambda t, _: t.context, _one_of(contexts)),
        Column("label", "The item's category, if it has one", lambda t, _: t.label, label),
        Column("feedback", "1 if the category was revealed", lambda t, _: bool(t.taught), _flags),
        *([] if only_classifies else procedure),
        Column("response", f"{chosen}; empty for a miss", lambda _, r: r.value, response),
        DerivedColumn("correct", f"1 if the response is {right}", _correct),
        *([_REWARDED] if is_probabilistic(design) else []),
        Column("rt", "Seconds from the stimulus to the key press", lambda _, r: r.rt, _measured),
    ]


def _presentation(design: Design) -> list[Column | DerivedColumn]:
    if design.session_format == 1:
        return [_KEY_OF_THE_LABEL, *_PRESENTATION]
    return [Column("key", "The key pressed", lambda _, r: r.key, Table.text), *_PRESENTATION]


def _repeated(value: str, values: LogValues) -> list[str]:
    return [value] * len(values["phase"])


def _numbers(record: SessionRecord, values: LogValues) -> list[int]:
    return values.get("trial") or list(range(1, len(values["phase"]) + 1))


def _correct(record: SessionRecord, values: LogValues) -> list[bool | None]:
    pairs = zip(values.get("answer", values["label"]), values["response"], strict=True)
    return [response == answer if answer else None for answer, response in pairs]


def _rewarded(record: SessionRecord, values: LogValues) -> list[bool | None]:
    rows = zip(values["asked"], values["taught"], values["response"], strict=True)
    return [
        said == taught if taught and asked == CATEGORY else None for asked, taught, said in rows
    ]


def _shown_labels(record: SessionRecord, values: LogValues) -> list[str]:
    design, names = record.design, record.assignment.names
    with_own_labels = {phase.name for phase in design.phases if phase.labels}
    pairs = zip(values["phase"], values["label"], strict=True)
    return [label if phase in with_own_labels else names.get(label, "") for phase, label in pairs]


def _backgrounds(record: SessionRecord, values: LogValues) -> list[str]:
    colours, neutral = record.assignment.colours, record.design.display.background
    return [colours.get(context, neutral) for context in values["context"]]


def _one_of(allowed: Collection[str]) -> Callable[[Table, str], list[Any]]:
    return lambda table, name: table.choices(name, allowed)


def _whole(table: Table, name: str) -> list[int]:
    return list(map(int, table.numbers(name)))


def _flags(table: Table, name: str) -> list[bool]:
    return [cell == "1" for cell in table.choices(name, ["0", "1"])]


def _measured(table: Table, name: str) -> list[float | None]:
    if table.find(name) is None:
        return [None] * len(table)
    return [None if math.isnan(x) else x for x in table.numbers(name, optional=True)]


_ROLE = Column(
    "role",
    "practice or catch; empty on the trials that are analysed",
    lambda trial, _: trial.role,
    _one_of([PRACTICE, CATCH, ""]),
)
_REWARDED = DerivedColumn("rewarded", "1 if the response is the category then revealed", _rewarded)
_RATING = Column("rating", "The point chosen on the scale", lambda _, r: r.rating, Table.text)
_RATING_RT = Column(
    "rating_rt", "Seconds from the scale to its key", lambda _, r: r.rating_rt, _measured
)
_KEY_OF_THE_LABEL = DerivedColumn(
    "key",
    "The key pressed",
    lambda record, values: list(map(record.assignment.keys.get, values["response"])),
)
_PRESENTATION: list[Column | DerivedColumn] = [
    DerivedColumn(
        "shown_label", "The name that this person knew the item's category by", _shown_labels
    ),
    DerivedColumn("background", "The colour behind the stimulus", _backgrounds),
    Column(
        "onset",
        "Seconds from the opening of the window to the stimulus",
        lambda _, response: response.onset,
        _measured,
    ),
    Column(
        "late_frames",
        "Frames that came late, from the stimulus to the response",
        lambda _, response: response.late_frames,
        lambda table, name: [None if n is None else int(n) for n in _measured(table, name)],
    ),
    Column(
        "interrupted",
        "1 on the first trial after a resume or a cancelled quit",
        lambda _, response: response.interrupted,
        lambda table, name: [cell == "1" for cell in table.optional_text(name)],
    ),
]
