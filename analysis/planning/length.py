"""How long a session takes, estimated from the design."""

from statistics import fmean

from ...experiment.scanner import time_allowed
from ...experiment.second_tasks.base import second_task_of
from ...experiment.trial_kinds.base import kinds_of
from ...study.design.agenda import ScheduledPhase, agenda_of, opening_questions
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import Condition, applies

_RESPONSE_SECONDS, _PAGE_SECONDS = 1.5, 30


def session_length(design: Design) -> str:
    """A sentence with the range, from the quickest possible learner to one who never learns."""
    agendas = [(group, agenda_of(design, group, design.problems)) for group in design.groups]
    n_pages = 2 + len(opening_questions(design))
    n_pages += sum(len(form.text) for form in (design.consent, design.debrief) if form)
    totals = []
    for is_fastest, pick in ((True, min), (False, max)):
        counts = [
            sum(_n_trials(scheduled.phase, is_fastest) for scheduled in agenda)
            for _, agenda in agendas
        ]
        seconds = [
            sum(_seconds(design, group, scheduled, is_fastest) for scheduled in agenda)
            for group, agenda in agendas
        ]
        totals.append((pick(counts), max(1, round((pick(seconds) + n_pages * _PAGE_SECONDS) / 60))))
    n_trials, minutes = (
        " to ".join(map(str, dict.fromkeys(pair))) for pair in zip(*totals, strict=True)
    )
    n_visits = max(agenda[-1].visit for _, agenda in agendas)
    return (
        f"A session has {n_trials} trials and takes about {minutes} minutes"
        f"{f' over {n_visits} visits' if n_visits > 1 else ''}, allowing {_RESPONSE_SECONDS:g} s "
        f"for a response and {_PAGE_SECONDS} s for a text screen."
    )


def _n_trials(phase: Phase, is_fastest: bool) -> int:
    assert phase.block is not None and phase.max_trials is not None
    return (
        phase.block * phase.criterion.streak if is_fastest and phase.criterion else phase.max_trials
    )


def _seconds(
    design: Design, group: Condition, scheduled: ScheduledPhase, is_fastest: bool
) -> float:
    phase, count = scheduled.phase, _n_trials(scheduled.phase, is_fastest)
    timing = design.timing_of(phase)
    scanner = design.scanner if design.is_scanned(phase) else None
    trial = timing.mean_gaps + fmean(
        time_allowed(kind, phase, timing)
        if scanner
        else kind.seconds(phase, timing, _RESPONSE_SECONDS)
        for kind in kinds_of(phase)
    )
    if phase.rating and "rating" not in phase.kinds:
        trial += _RESPONSE_SECONDS
    if second_task := second_task_of(phase):
        trial += second_task.seconds(timing, _RESPONSE_SECONDS)
    n_catches = count // phase.catch.every if phase.catch else 0
    n_breaks = (
        (count - 1) // (phase.block * phase.break_every) if phase.block and phase.break_every else 0
    )
    n_pages = max(
        1, sum(applies(page.only, group | scheduled.problem) for page in phase.instructions)
    )
    n_pages += n_breaks + len(phase.quiz) + len(scheduled.questions)
    waits = (1 + n_breaks) * (scanner.lead_in + scanner.lead_out) if scanner else 0
    catches = n_catches * (timing.mean_gaps + _RESPONSE_SECONDS)
    return count * trial + catches + n_pages * _PAGE_SECONDS + waits
