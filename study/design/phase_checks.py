"""Checks of each phase, with the settings that it has in each condition."""

import string
from collections.abc import Iterable

from ..errors import counted, listed
from .mistakes import (
    DesignError,
    Mistakes,
    gathered,
    read_settings,
    require_levels,
    require_none,
    unknown,
    unknown_setting,
)
from .phases import VARIABLE_BY_CONDITION, Phase
from .presentation import Timing
from .schema import Design
from .values import applies, condition_name

# Keys that PsychoPy names alike on Windows, macOS and Linux. Space and Escape are taken.
RESPONSE_KEYS = (
    *string.ascii_lowercase,
    *string.digits,
    *("left", "right", "up", "down", "comma", "period", "slash", "semicolon"),
)
_KINDS_WITH_LABELS = {"classification", "observation"}


def unknown_keys(setting: str, keys: Iterable[str]) -> Mistakes:
    return unknown(setting, keys, RESPONSE_KEYS, "a key that can give a response")


def require_keys(setting: str, keys: Iterable[str]) -> None:
    require_none(unknown_keys(setting, keys))


def check_overrides(design: Design) -> Mistakes:
    """Until these are right, a phase's settings in each condition cannot be known."""
    numbered = enumerate(design.phases, 1)
    yield from gathered(*(_check_conditions(design, p, f"phases[{n}]") for n, p in numbered))


def check_phases(design: Design) -> Mistakes:
    if len(set(design.phase_names)) < len(design.phases):
        yield DesignError("phases", "two phases have the same name. Rename one.")
    for number, phase in enumerate(design.phases, 1):
        yield from _check_own_settings(design, phase, f"phases[{number}]")
    require_none(check_overrides(design))
    for condition in design.conditions:
        if not any(applies(phase.only, condition) for phase in design.main_phases):
            yield DesignError(
                "phases",
                f"no phase but practice is left for {condition_name(condition)}. Add one, or "
                "widen a phase's `only`.",
            )
            break
    for phase, _, place in design.versions():
        yield from check_criterion(design, phase, place)
        yield from gathered(_check_timing(design, phase, place), _check_procedure(phase, place))


def _check_conditions(design: Design, phase: Phase, place: str) -> Mistakes:
    require_levels(f"{place}.only", phase.only, design.factors)
    for number, override in enumerate(phase.by_condition):
        where = f"{place}.by_condition[{number + 1}]"
        require_levels(f"{where}.when", override.when, design.factors)
        for name in override.settings:
            if name in Phase.model_fields and name not in VARIABLE_BY_CONDITION:
                raise DesignError(
                    f"{where}.{name}",
                    "sortal does not support varying this within a phase. Write a phase for each "
                    f"condition, with `only`. These can vary: {listed(VARIABLE_BY_CONDITION)}.",
                )
            if name not in VARIABLE_BY_CONDITION:
                raise DesignError(f"{where}.{name}", unknown_setting(name, VARIABLE_BY_CONDITION))
        read_settings(Phase, phase.settings_with((number,)), where)
        if not any(applies(override.when, c) and applies(phase.only, c) for c in design.conditions):
            yield DesignError(f"{where}.when", "the phase's `only` leaves these out. Correct one.")


def _check_own_settings(design: Design, phase: Phase, place: str) -> Mistakes:
    if phase.stimulus and not phase.practice:
        yield DesignError(
            f"{place}.stimulus",
            "sortal supports a stimulus of a phase's own only in practice. Set practice = true, "
            "or remove the line.",
        )
    if phase.has_new_labels and (shared := set(phase.labels) & set(design.labels)):
        yield DesignError(
            f"{place}.labels",
            f"'{min(shared)}' is also one of the study's labels. Give a later stage names of its "
            "own, or remove the line.",
        )
    if phase.has_new_labels and not (design.runnable and set(phase.kinds) <= _KINDS_WITH_LABELS):
        yield DesignError(
            f"{place}.labels",
            "sortal supports new labels only in classification and observation that it runs "
            "itself. Remove the line.",
        )
    if len(phase.labels) == 1:
        yield DesignError(f"{place}.labels", "one label is no choice. List two or more.")


def check_criterion(design: Design, phase: Phase, place: str) -> Mistakes:
    if phase.criterion is None:
        return
    if phase.block is None and design.items is None:
        yield DesignError(f"{place}.block", "a criterion needs a block size. Add one.")
    if phase.max_trials is None and design.runnable:
        yield DesignError(f"{place}.max_trials", "a criterion needs a cap on trials. Add one.")
    fewest = (phase.block or 1) * phase.criterion.streak
    if phase.max_trials is not None and phase.max_trials < fewest:
        yield DesignError(
            f"{place}.max_trials",
            f"nobody can reach the criterion in {phase.max_trials} trials. Allow {fewest} or more.",
        )


def _check_timing(design: Design, phase: Phase, place: str) -> Mistakes:
    if "thanks" in phase.timing:
        yield DesignError(f"{place}.timing.thanks", "a session has one. Move it to [timing].")
    timing = read_settings(Timing, design.timing.model_dump() | phase.timing, f"{place}.timing")
    if phase.timing.get("feedback_delay") and not phase.feedback:
        yield DesignError(
            f"{place}.timing.feedback_delay", "the phase has no feedback to delay. Remove the line."
        )
    if timing.stimulus and timing.deadline and timing.deadline < timing.stimulus:
        yield DesignError(
            f"{place}.timing" if phase.timing else "timing",
            f"the deadline would end the stimulus after {timing.deadline:g} s, not "
            f"{timing.stimulus:g}. It counts from the stimulus's onset: lengthen it.",
        )
    if phase.feedback and 0 < timing.feedback_delay < timing.mask:
        yield DesignError(
            f"{place}.timing" if phase.timing else "timing",
            f"a mask of {timing.mask:g} s would hold back the feedback, which is due "
            f"{timing.feedback_delay:g} s after the response. Shorten the mask.",
        )


def _check_procedure(phase: Phase, place: str) -> Mistakes:
    yield from unknown_keys(f"{place}.keys", phase.keys)
    if phase.max_run and phase.order != "random":
        yield DesignError(
            f"{place}.max_run",
            f"it limits a random order, and this one is {phase.order}. Remove it.",
        )
    if phase.quiz and not phase.instructions:
        yield DesignError(f"{place}.quiz", "there are no instructions to go back to. Add them.")
    for number, quiz in enumerate(phase.quiz, 1):
        yield from unknown(
            f"{place}.quiz[{number}].answer", [quiz.answer], quiz.options, "an option"
        )
    if phase.catch and "{key}" not in phase.catch.text:
        yield DesignError(f"{place}.catch.text", "it must say what to press. Put {key} in it.")
    yield from check_catches(phase, place)


def check_catches(phase: Phase, place: str) -> Mistakes:
    if phase.catch and phase.max_trials and phase.catch.every > phase.max_trials:
        yield DesignError(
            f"{place}.catch.every",
            f"the phase has only {counted(phase.max_trials, 'trial')}. Give that many or fewer.",
        )
