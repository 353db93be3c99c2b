from collections import Counter
from collections.abc import Iterator

from ....study.design.schema import Design
from ....study.errors import counted, series
from ...reporting.document import Block, Finding, Folded, ReportTable, Section, Text, warning
from .tables import Participants

_MOST_LATE = 0.05  # the share of trials with a late frame


def describe(people: Participants, design: Design) -> Iterator[Section]:
    flow = ReportTable(
        "participant_flow", "From enrolment to analysis.", people.flow, is_verbatim=True
    )
    caption = "The number of people, and their means with the SD in brackets."
    means = (
        [ReportTable("means", caption, people.means, is_verbatim=True)]
        if len(people.means.columns) > 2
        else []
    )
    section = Section(
        "Participants", [*map(warning, people.notices), flow, *means, *_blocks(people)]
    )
    section.findings.append(Finding(" ".join(_who(people, design)), [*means, flow]))
    section.exhibits += means
    yield section


def _who(people: Participants, design: Design) -> Iterator[str]:
    totals = dict(zip(people.flow["stage"], people.flow["total"], strict=True))
    n_enrolled, n_analysed = totals.pop("enrolled"), totals.pop("analysed")
    if totals:
        fates: Counter[str] = Counter()
        for stage, count in totals.items():
            fates[stage.partition(":")[0]] += count
        gone = (
            f"{count} {_was(count) + ' ' if fate == 'excluded' else ''}{fate}"
            for fate, count in fates.items()
        )
        yield (
            f"Of {counted(n_enrolled, people.noun)} enrolled, {n_analysed:,} {_was(n_analysed)} "
            f"analysed: {series(gone)}."
        )
    else:
        yield f"The analysis covers {counted(n_enrolled, people.noun)}."
    if people.n_unfinished:
        yield (
            f"Of those analysed, {people.n_unfinished} did not finish, and count wherever they "
            "have the trials."
        )
    openings = (phase.name for phase in design.phases if phase.new_visit)
    for visit, (phase, count) in enumerate(zip(openings, people.n_at_visits, strict=True), 2):
        yield f"Visit {visit} began with {phase}, and {count:,} came to it."
    if len(hours := people.hours_between_visits):
        n_early = int((hours < design.hours_between_visits).sum())
        early = f"; {n_early} came early" if n_early else ""
        yield (
            f"Visits began {hours.min():.1f} to {hours.max():.1f} hours apart (median "
            f"{hours.median():.1f}){early}."
        )


def _was(count: int) -> str:
    return "was" if count == 1 else "were"


def _blocks(people: Participants) -> Iterator[Block]:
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
