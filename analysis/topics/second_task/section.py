from collections.abc import Iterator

from ....study.design.schema import Design
from ...reporting.document import Finding, ReportTable, Section
from ...reporting.formats import number
from .tables import SecondTask


def describe(task: SecondTask, _: Design) -> Iterator[Section]:
    caption = "Accuracy on the second task, among those who are analysed."
    table = ReportTable("second_task", caption, task.by_condition)
    text = (
        f"Mean accuracy on the second task was {number(task.mean)}, and the lowest was "
        f"{number(task.lowest)}, where guessing gives 0.50."
    )
    yield Section("The second task", [table], [Finding(text, [table])])
