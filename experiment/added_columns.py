"""The columns that a design's kinds of trial, second tasks and scanner add to its log.

A session's record keeps their list in its design, so that its log can be read without them.
"""

from ..study.design.schema import AddedColumn, Design
from . import scanner
from .other_items import other_item_columns
from .second_tasks import base as second_tasks
from .trial_kinds.base import kinds_of


def added_columns(design: Design) -> dict[str, AddedColumn]:
    columns: dict[str, AddedColumn] = {}
    for phase, _, _ in design.versions():
        for kind in kinds_of(phase):
            columns |= other_item_columns(design, kind.n_items) | {**kind.columns}
        if task := second_tasks.second_task_of(phase):
            columns |= second_tasks.COLUMNS | {**task.columns}
    return columns | (scanner.COLUMNS if design.scanner else {})


def with_added_columns(design: Design) -> Design:
    columns = added_columns(design)
    return design.model_copy(update={"added_columns": columns}) if columns else design
