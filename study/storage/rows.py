"""From trials to a log's cells and back, by way of its columns."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

from ..design.logged import has_ratings, has_roles
from ..design.schema import Design
from ..tables.table import Table, escaped, may_be_formulas, unescaped
from ..trial import CATEGORY, Response, Trial
from .columns import Column, LogValues, log_columns, measured_of, tags_of
from .record import SessionRecord

_MEASURED = ("response", "rt", "onset", "late_frames", "interrupted", "key")
_RATED = ("rating", "rating_rt")


def _response_columns(design: Design) -> tuple[str, ...]:
    """The columns that hold the fields of a `Response`, in their order.

    In a design without ratings, a column called `rating` is the user's, and is not among them.
    """
    return (*_MEASURED, *(_RATED if has_ratings(design) else ()))


def _held_columns(design: Design) -> list[Column]:
    return [column for column in log_columns(design) if isinstance(column, Column)]


def _planned_columns(design: Design) -> list[Column]:
    answered = (*_response_columns(design), *measured_of(design))
    return [column for column in _held_columns(design) if column.name not in answered]


def values_of(design: Design, trials: Sequence[Trial], responses: Sequence[Response]) -> LogValues:
    return {
        column.name: list(map(column.take, trials, responses)) for column in _held_columns(design)
    }


def every_column(record: SessionRecord, values: LogValues) -> LogValues:
    """The values together with the derived columns, in the log's order."""
    return {
        column.name: values[column.name]
        if isinstance(column, Column)
        else column.derive(record, values)
        for column in log_columns(record.design)
    }


def log_cells(record: SessionRecord, values: LogValues) -> dict[str, list[str]]:
    """The log's columns, as they are written."""
    return {name: _as_cells(column) for name, column in every_column(record, values).items()}


def _as_cells(values: list[Any]) -> list[str]:
    distinct = set(values)
    kinds = set(map(type, distinct))
    if kinds <= {int, float}:  # times and counts, which are seldom alike
        return list(map(str, values))
    if kinds == {str} and not may_be_formulas(distinct):
        return list(values)
    texts = {value: as_cell(value) for value in distinct}
    return list(map(texts.__getitem__, values))


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return escaped(value)
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def plan_cells(design: Design, trials: Sequence[Trial]) -> dict[str, list[str]]:
    """Planned trials in the log's own columns, so that one reader serves both."""
    unanswered = [Response("")] * len(trials)
    return {
        column.name: list(map(unescaped, _as_cells(list(map(column.take, trials, unanswered)))))
        for column in _planned_columns(design)
    }


def read_values(table: Table, design: Design) -> LogValues:
    return {column.name: column.read(table, column.name) for column in _held_columns(design)}


def read_plan(table: Table, design: Design) -> list[Trial]:
    values = {column.name: column.read(table, column.name) for column in _planned_columns(design)}
    return trials_of(design, values)


def trials_of(design: Design, values: LogValues) -> list[Trial]:
    labels = values["label"]

    def by_row(names: Collection[str]) -> list[dict[str, Any]]:
        rows = zip(*(values[name] for name in names), strict=True) if names else [()] * len(labels)
        return [dict(zip(names, row, strict=True)) for row in rows]

    if design.session_format == 1:  # ask the category, and teach it if there is feedback
        taught = [
            label if told else "" for label, told in zip(labels, values["feedback"], strict=True)
        ]
        procedure = [CATEGORY] * len(labels), labels, taught
    else:
        procedure = values["asked"], values["answer"], values["taught"]
    shown = by_row(design.dimensions), values["context"], labels, by_row(tags_of(design))
    roles = values["role"] if has_roles(design) else [""] * len(labels)
    rows = zip(values["phase"], values["block"], *shown, *procedure, roles, strict=True)
    return list(itertools.starmap(Trial, rows))


def responses_of(design: Design, values: LogValues) -> list[Response]:
    """The responses. A field that the log lacks, as imported logs do, takes its default."""
    parts = [
        values.get(name) or [part.default] * len(values["response"])
        for name, part in zip(_response_columns(design), fields(Response), strict=False)
    ]
    responses, names = list(map(Response, *parts)), measured_of(design)
    for name in names:
        for response, cell in zip(responses, values[name], strict=True):
            response.cells.update({name: cell} if cell else {})
    return responses
