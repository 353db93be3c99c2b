"""The columns of a trial log. This one list drives the writer, the reader and the codebook."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..design.items import read_features
from ..design.schema import Design
from ..tables.table import Table, disarmed, rearmed
from ..trial import Response, Trial, is_correct
from .record import SessionRecord


class LoggedTrial(NamedTuple):
    record: SessionRecord
    number: int
    trial: Trial
    response: Response


@dataclass(frozen=True)
class Column:
    name: str
    description: str
    value: Callable[[LoggedTrial], object]


def as_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    return "" if value is None else disarmed(str(value))


_IDENTITY = (
    Column("participant", "The participant's ID, as text", lambda row: row.record.participant),
    Column("trial", "The trial's number, from 1 across phases", lambda row: row.number),
    Column("phase", "The name of the phase", lambda row: row.trial.phase),
    Column("block", "The block's number within its phase", lambda row: row.trial.block),
)
_OUTCOME = (
    Column("context", "The item's context, if any", lambda row: row.trial.context),
    Column("label", "The item's category, if it has one", lambda row: row.trial.label),
    Column("feedback", "1 if the category was revealed", lambda row: row.trial.feedback),
    Column("response", "The category chosen; empty for a miss", lambda row: row.response.label),
    Column(
        "correct",
        "1 if the response is the label, else 0; empty without a label",
        lambda row: is_correct(row.trial, row.response) if row.trial.label else None,
    ),
    Column("rt", "Seconds from the stimulus to the key press", lambda row: row.response.rt),
)
_PRESENTATION = (
    Column(
        "key", "The key pressed", lambda row: row.record.assignment.keys.get(row.response.label)
    ),
    Column(
        "shown_label",
        "The name that this person knew the item's category by",
        lambda row: row.record.assignment.names.get(row.trial.label),
    ),
    Column(
        "background",
        "The colour behind the stimulus",
        lambda row: row.record.assignment.colours.get(
            row.trial.context, row.record.design.display.background
        ),
    ),
    Column(
        "onset",
        "Seconds from the opening of the window to the stimulus",
        lambda row: row.response.onset,
    ),
    Column(
        "late_frames",
        "Frames that came late, from the stimulus to the response",
        lambda row: row.response.late_frames,
    ),
    Column(
        "interrupted",
        "1 on the first trial after a resume or a cancelled quit",
        lambda row: row.response.interrupted,
    ),
)
# Last and never empty, so that a row which ends with it is known to be whole.
_SOURCE = Column("source", "human, pilot, imported or simulated", lambda row: row.record.source)

# Factors and dimensions share tables with the columns above and with those of the results.
RESERVED_NAMES = frozenset(
    [column.name for column in (*_IDENTITY, *_OUTCOME, *_PRESENTATION, _SOURCE)]
    + ["status", "ttc", "censored", "efficiency", "model", "note", "n_trials", "accuracy"]
    + ["observer", "parameter", "estimate", "low", "high", "at_bound", "n_misses", "median_rt"]
)


def log_columns(design: Design) -> list[Column]:
    def level(name: str, row: LoggedTrial) -> str:
        return row.record.slot.condition[name]

    def feature(name: str, row: LoggedTrial) -> str | float:
        return row.trial.features[name]

    def tag(name: str, row: LoggedTrial) -> str:
        return row.trial.tags[name]

    return [
        *_IDENTITY,
        *(
            Column(name, "A between-subjects factor", partial(level, name))
            for name in design.between
        ),
        *(
            Column(name, f"A {dimension.kind} dimension of the item", partial(feature, name))
            for name, dimension in design.dimensions.items()
        ),
        *(Column(name, "A fact about the item", partial(tag, name)) for name in design.tags),
        *_OUTCOME,
        *(_PRESENTATION if design.runnable else ()),
        _SOURCE,
    ]


def session_cells(
    record: SessionRecord,
    trials: Sequence[Trial],
    responses: Sequence[Response],
    only: Collection[str] = (),
) -> dict[str, list[str]]:
    rows = [
        LoggedTrial(record, number, *pair)
        for number, pair in enumerate(zip(trials, responses, strict=True), 1)
    ]
    cells = {}
    for column in log_columns(record.design):
        if not only or column.name in only:
            values = list(map(column.value, rows))
            texts = {value: as_cell(value) for value in set(values)}
            cells[column.name] = list(map(texts.__getitem__, values))
    return cells


def plan_cells(record: SessionRecord, trials: Sequence[Trial]) -> dict[str, list[str]]:
    """Planned trials in the log's own columns, so that `parse_trials` reads both."""
    design = record.design
    names = {"phase", "block", *design.dimensions, *design.tags, "context", "label", "feedback"}
    cells = session_cells(record, trials, [Response("")] * len(trials), names)
    return {name: list(map(rearmed, each)) for name, each in cells.items()}


def parse_trials(table: Table, design: Design) -> list[Trial]:
    phases = table.choices("phase", [phase.name for phase in design.phases])
    blocks = table.numbers("block")
    features = read_features(table, design)
    contexts = table.choices("context", design.contexts or [""])
    labels = table.choices("label", [*design.labels, ""])
    feedback = table.choices("feedback", ["0", "1"])
    tags = {name: table.optional_text(name) for name in design.tags}
    if design.problem:
        table.choices(design.problem, design.factors[design.problem])
    return [
        Trial(
            phases[row],
            int(blocks[row]),
            features[row],
            contexts[row],
            labels[row],
            feedback[row] == "1",
            {name: cells[row] for name, cells in tags.items()},
        )
        for row in range(len(table))
    ]


def parse_responses(table: Table, design: Design) -> list[Response]:
    def measured(name: str) -> list[float | None]:
        if table.find(name) is None:
            return [None] * len(table)
        return [None if math.isnan(x) else x for x in table.numbers(name, optional=True)]

    return [
        Response(label, rt, onset, None if late is None else int(late), interrupted == "1")
        for label, rt, onset, late, interrupted in zip(
            table.choices("response", [*design.labels, ""]),
            measured("rt"),
            measured("onset"),
            measured("late_frames"),
            table.optional_text("interrupted"),
            strict=True,
        )
    ]
