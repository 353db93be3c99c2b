"""The Method's paragraph on what happened in a session, by phase and by condition."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator

from ...experiment.second_tasks.base import second_task_of
from ...experiment.trial_kinds.base import kinds_of
from ...stimuli.generators.base import generator_of
from ...stimuli.looks.base import has_sounds
from ...study.dataset import Dataset
from ...study.design.criterion import passing_score
from ...study.design.phases import Phase
from ...study.design.schema import Design, PhaseVersion
from ...study.design.texts import scale_ends
from ...study.design.values import Condition, condition_name
from ...study.errors import counted, series
from ...study.storage.record import FAILED_QUIZ

_ORDERS = {
    "random": "in random order",
    "fixed": "in a fixed order",
    "blocked": "blocked by category, with the categories in one random order for each participant",
    "interleaved": "interleaved, so that no category came twice in a row",
}


def procedure(dataset: Dataset, design: Design) -> Iterator[str]:
    yield "Procedure."
    if design.runnable:
        yield from _before_the_trials(design)
        yield from _trials(design)
        yield from _sentences(design, _order, "each block showed the items")
        yield from _sentences(design, _catches, "there was")
        yield from (
            f"The {name} phase{whose}{text}" for name, whose, text in _descriptions(design, _length)
        )
    for phase in () if design.runnable else design.phases:
        if runs := [run for run in dataset.runs if run.scores(phase.name)]:
            yield f"The {phase.name} phase{_up_to(phase, dataset.cap(runs[0], phase.name))}"
    if any(run.is_interleaved for run in dataset.runs):
        yield (
            "Trials of different phases were interleaved; blocks and the criterion count only "
            "the answers that had feedback."
        )
    yield from _around_the_phases(design)
    displays = [session.record.display for session in dataset.sessions]
    if versions := sorted({str(shown["psychopy"]) for shown in displays if "psychopy" in shown}):
        yield f"Sessions in the lab ran in PsychoPy {series(versions)}."
    yield from _online(dataset)


def planned_procedure(design: Design) -> str:
    """The paragraph as it stands before anyone has taken part."""
    return " ".join(procedure(Dataset.of(design, []), design))


def _online(dataset: Dataset) -> Iterator[str]:
    sessions = [session for session in dataset.sessions if session.trials]
    records = [session.record for session in sessions if session.record.is_online]
    if not records:
        return
    n_in_lab = len(sessions) - len(records)
    browsers = Counter(
        str(record.display.get("browser", "unknown")).split()[0] for record in records
    )
    yield (
        f"{counted(len(records), 'participant')} took part online, in their own browser ("
        + ", ".join(f"{name}: {count}" for name, count in browsers.most_common())
        + (f"), and {n_in_lab} in the lab." if n_in_lab else ").")
    )
    n_distracted = sum("focus lost" in str(record.display.get("events")) for record in records)
    n_reloaded = sum(bool(record.interruptions) for record in records)
    yield (
        f"Of those online, {n_distracted} left the page at some point, and {n_reloaded} "
        "reloaded it."
    )
    if n_failed := sum(session.record.stop_cause == FAILED_QUIZ for session in dataset.sessions):
        verb = "was" if n_failed == 1 else "were"
        yield f"Online, {n_failed} {verb} sent away after failing a quiz too often."


def named_conditions(design: Design, conditions: list[Condition]) -> str:
    """Some of the conditions, in brackets, named by as few factors as will do. It is empty if they
    are all of the design's conditions."""
    levels = {
        name: list(dict.fromkeys(cell[name] for cell in conditions)) for name in design.factors
    }
    if len(list(itertools.product(*levels.values()))) > len(conditions):
        return f" ({'; '.join(map(condition_name, conditions))})"
    narrowed = [
        f"{name}: {series(used, 'or')}"
        for name, used in levels.items()
        if len(used) < len(design.factors[name])
    ]
    return f" ({'; '.join(narrowed)})" if narrowed else ""


Describe = Callable[[Design, PhaseVersion], str]


def _descriptions(design: Design, describe: Describe) -> Iterator[tuple[str, str, str]]:
    """For each different description of a phase: its name, the conditions it fits, and the text."""
    alike: dict[tuple[str, str], list[Condition]] = {}
    for version in design.versions():
        alike.setdefault((version.phase.name, describe(design, version)), []).extend(
            version.conditions
        )
    return (
        (name, named_conditions(design, conditions), text)
        for (name, text), conditions in alike.items()
    )


def _sentences(design: Design, describe: Describe, lead: str) -> Iterator[str]:
    """One sentence for each different description, naming the phases if there are several."""
    places: dict[str, list[str]] = {}
    for name, whose, text in _descriptions(design, describe):
        places.setdefault(text, []).append(name + whose)
    for text, names in places.items():
        if text:
            yield (
                f"In {series(names)}, {lead} {text}."
                if len(places) > 1
                else f"{lead.capitalize()} {text}."
            )


def _seconds(length: float | tuple[float, float]) -> str:
    if isinstance(length, tuple):
        return f"{length[0]:g} to {length[1]:g} s (uniformly jittered)"
    return f"{length:g} s"


def _gaps(design: Design, version: PhaseVersion) -> tuple[str, str]:
    """The fixation and the blank. One that takes no time is empty."""
    timing = design.timing_of(version.phase)
    return (
        f"a fixation cross for {_seconds(timing.fixation)}" if timing.fixation else "",
        f"a blank of {_seconds(timing.blank)}" if timing.blank else "",
    )


def _trials(design: Design) -> Iterator[str]:
    """Where trials differ only in their middle, their two ends are given once."""
    gaps = {_gaps(design, version) for version in design.versions()}
    middles = {_in_turn(_middle(design, version)) for version in design.versions()}
    if len(gaps) == 1 and len(middles) > 1:
        ends = zip(("began", "ended"), gaps.pop(), strict=True)
        if said := [f"{verb} with {gap}" for verb, gap in ends if gap]:
            yield f"Every trial {series(said)}."
        yield from _sentences(design, lambda *of: _in_turn(_middle(*of)), "a trial had")
    else:
        yield from _sentences(design, _whole_trial, "a trial had")


def _in_turn(parts: list[str]) -> str:
    *earlier, last = filter(None, parts)
    return f"{', '.join(earlier)}, and {'then ' * (len(earlier) == 1)}{last}" if earlier else last


def _whole_trial(design: Design, version: PhaseVersion) -> str:
    fixation, blank = _gaps(design, version)
    return _in_turn([fixation, *_middle(design, version), blank])


def _middle(design: Design, version: PhaseVersion) -> list[str]:
    phase = version.phase
    timing, kinds = design.timing_of(phase), kinds_of(phase)
    parts = [" or, in blocks that took turns, ".join(kind.method(design, phase) for kind in kinds)]
    second_task = second_task_of(phase)
    before, asking = second_task.method() if second_task else ("", "")
    is_asked_last = bool(second_task and second_task.waits_for_feedback)
    parts += [] if is_asked_last else [asking]
    if timing.mask:
        parts.append(f"a noise mask for {timing.mask:g} s from the end of the stimulus")
    if rating := phase.rating:
        question = rating.text.replace("{label}", "[category]")
        scale = f"a rating of “{question}” from {scale_ends(rating, ' to ')}"
        if "rating" in phase.kinds:  # the key that ends the stimulus is the rating
            parts[0] += f", as {scale}"
        else:
            parts.append(scale)
    if any(kind.gives_feedback for kind in kinds) and phase.feedback:
        delay = timing.feedback_delay
        since = "stimulus" if design.is_scanned(phase) else "response"
        notes = [f"starting {delay:g} s after the {since}"] if delay else []
        if not timing.feedback_shows_item:
            notes.append("without the stimulus")
        if design.feedback.style == "marked":
            notes.append("in colour, with a tick or a cross")
        parts.append(
            f"feedback for {timing.feedback:g} s" + (f" ({'; '.join(notes)})" if notes else "")
        )
    return [before, *parts, asking * is_asked_last]


def _order(design: Design, version: PhaseVersion) -> str:
    phase = version.phase
    shares = generator_of(design, phase).shares(phase, version.conditions)
    limit = f", with at most {phase.max_run} of one category in a row" if phase.max_run else ""
    return f"{shares}, {_ORDERS[phase.order]}{limit}"


def _catches(design: Design, version: PhaseVersion) -> str:
    if catch := version.phase.catch:
        return f"a catch trial, which named a key to press, among every {catch.every} trials"
    return ""


def _length(design: Design, version: PhaseVersion) -> str:
    return _up_to(version.phase, version.phase.max_trials or 0)


def _up_to(phase: Phase, cap: int) -> str:
    told = (
        f", {'with' if phase.feedback else 'without'} feedback,"
        if any(kind.gives_feedback for kind in kinds_of(phase))
        else ""
    )
    limit = "up to " if phase.criterion or not phase.max_trials else ""
    ending = "; it was practice, and is not analysed." if phase.practice else "."
    return f"{told} had {limit}{counted(cap, 'trial')}{_criterion(phase)}{ending}"


def _criterion(phase: Phase) -> str:
    if phase.criterion is None or phase.block is None:
        return ""
    needed, streak = passing_score(phase.criterion.accuracy, phase.block), phase.criterion.streak
    if phase.criterion.pooled and streak > 1:
        span = phase.block * streak
        needed = passing_score(phase.criterion.accuracy, span)
        return f"; the criterion was {needed} of {span} correct over {streak} consecutive blocks"
    blocks = "one block" if streak == 1 else f"{streak} consecutive blocks"
    return f"; the criterion was {needed} of {phase.block} correct in {blocks}"


def _before_the_trials(design: Design) -> Iterator[str]:
    if has_sounds(design):
        yield "The volume was set by each participant. Times were counted from a sound's onset."
    if design.consent:
        yield "Participants gave consent on the screen."
    if quizzed := list(
        dict.fromkeys(phase.name for phase, _, _ in design.versions() if phase.quiz)
    ):
        yield (
            f"The instructions of {series(quizzed)} were repeated until a quiz on them was "
            "answered correctly."
        )


def _around_the_phases(design: Design) -> Iterator[str]:
    if scanner := design.scanner:
        scanned = series([phase.name for phase in design.phases if design.is_scanned(phase)])
        yield (
            f"In {scanned}, each run began with {scanner.lead_in:g} s of fixation from the "
            f"scanner's trigger, and ended with {scanner.lead_out:g} s. Every screen had a fixed "
            "time from that trigger, so the next fixation was longer after a trial with no "
            "feedback."
        )
    if design.event_codes:
        yield "A code for each event was sent to a serial port."
    if opening := [phase.name for phase in design.phases if phase.new_visit]:
        yield (
            f"A new visit began with {series(opening)}, due at least "
            f"{design.hours_between_visits:g} hours after the start of the last."
        )
    if design.questions and design.runnable:
        yield f"A questionnaire asked about {series([q.name for q in design.questions])}."
    if design.debrief:
        yield "The session ended with a debrief."
