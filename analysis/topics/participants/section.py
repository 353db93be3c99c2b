from collections.abc import Iterator

from ....study.design.schema import Design
from ....study.errors import counted
from ...reporting.document import Block, Folded, ReportTable, Section, Text, warning
from .tables import Participants

_MOST_LATE = 0.05  # the share of trials with a late frame


def describe(people: Participants, design: Design) -> Iterator[Section]:
    n_enrolled, *_, n_analysed = people.flow["total"]
    enrolled, verb = counted(n_enrolled, people.noun), "was" if n_analysed == 1 else "were"
    finding = f"The analysis covers {enrolled}."
    if n_analysed < n_enrolled:
        finding = f"Of {enrolled} enrolled, {n_analysed:,} {verb} analysed."
    yield Section("Participants", list(_blocks(people, design)), [finding])


def _blocks(people: Participants, design: Design) -> Iterator[Block]:
    yield from map(warning, people.notices)
    yield ReportTable(
        "participant_flow", "From enrolment to analysis.", people.flow, is_verbatim=True
    )
    if len(people.exclusions):
        table = ReportTable("exclusions", "Excluded participants.", people.exclusions)
        yield Folded("Who was excluded", [table])
    n_timed = len(people.late_frames)
    if n_late := sum(map(bool, people.late_frames)):
        late = f"Frames came late on {n_late:,} of {counted(n_timed, 'trial')}"
        yield Text(f"{late}; `sortal doctor` checks the display.", n_late > _MOST_LATE * n_timed)
    if people.n_unfinished or people.n_resumed:
        yield Text(
            f"Of the sessions analysed, {people.n_unfinished} did not finish, and "
            f"{people.n_resumed} went on after an interruption."
        )
    if len(hours := people.hours_between_visits):
        n_early = int((hours < design.hours_between_visits).sum())
        text = (
            f"Visits began {hours.min():.1f} to {hours.max():.1f} hours apart (median "
            f"{hours.median():.1f})"
        )
        yield Text(f"{text}; {n_early} came early." if n_early else f"{text}.", n_early > 0)
