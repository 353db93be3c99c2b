"""The columns that a log gains when a design needs them, and the names that are reserved."""

from collections.abc import Iterator
from typing import Any

from .schema import Design
from .values import as_list

# No factor, dimension or item column may have one of these names. Do not add to the list, since
# released designs must go on loading: reserve a new column in `reserved_in`, only where it is used,
# or rename the user's column with `free_names`.
RESERVED_NAMES = frozenset(
    [
        *("participant", "trial", "phase", "block", "context", "label", "feedback", "response"),
        *("correct", "rt", "key", "shown_label", "background", "onset", "late_frames"),
        *("interrupted", "source", "status", "ttc", "censored", "efficiency", "model", "note"),
        *("n_trials", "accuracy", "observer", "parameter", "estimate", "low", "high", "at_bound"),
        *("n_misses", "median_rt"),
    ]
)


# These are columns of results about people, which no item column ever stands beside.
ONLY_ABOUT_PEOPLE = frozenset(["status", "ttc", "censored", "efficiency", "observer", "note"])

POSITION, VISIT, PLACES, OPTIONS = "position", "visit", "places", "options"
HIDDEN = "hidden"  # the item column that says what an inference asks
PAIR, WITHIN, BETWEEN = "pair", "within", "between"  # of two items' categories
SEPARATOR = " | "  # within a cell that lists several things


def shown_column(dimension: str) -> str:
    return f"{dimension}_shown"


def gap_column(gap: str) -> str:
    return f"{gap}_seconds"


def _phase_values(design: Design, setting: str) -> Iterator[Any]:
    """Each value that a phase gives the setting, in any condition."""
    for phase in design.phases:
        yield getattr(phase, setting)
        yield from (override.settings.get(setting) for override in phase.by_condition)


def planned_tags(design: Design) -> dict[str, str]:
    """The name and meaning of each column that is planned for a trial, apart from its item.

    A trial holds these among its `tags`.
    """
    if design.stimulus is None or not design.runnable:
        return {}
    columns = dict.fromkeys(design.within, "A within-subjects factor")
    if design.within:
        columns[POSITION] = "Which of the person's problems this is, from 1"
    if any(phase.new_visit for phase in design.phases):
        columns[VISIT] = "The number of the visit"
    if design.rearranges_features or design.stimulus.then:
        for name in design.dimensions:
            columns[shown_column(name)] = f"The feature that showed {name}, and how it looked"
    if any(stimulus.shuffle_places for stimulus in design.stimulus_sets):
        columns[PLACES] = "The cues on the screen, from the top or from the left"
    if has_inference(design):
        columns[OPTIONS] = "The values offered for a hidden feature, from left to right"
    for gap in ("fixation", "blank"):
        timings = filter(None, _phase_values(design, "timing"))
        is_jittered = any(isinstance(timing.get(gap), list) for timing in timings)
        if is_jittered or gap in design.timing.jitters:
            columns[gap_column(gap)] = f"How long the {gap} lasted"
    added = design.added_columns.items()
    return columns | {name: column.description for name, column in added if not column.is_measured}


def has_roles(design: Design) -> bool:
    """Whether some trials are practice or catch trials."""
    return any(phase.practice or phase.catch for phase in design.phases)


def has_kind(design: Design, kind: str, setting: str = "trial") -> bool:
    """Whether any phase has this kind of trial or, with that setting, of `second_task`."""
    tasks = (task for value in _phase_values(design, setting) for task in as_list(value))
    return any((task.get("kind") if isinstance(task, dict) else task) == kind for task in tasks)


def has_inference(design: Design) -> bool:
    return has_kind(design, "inference")


def has_recognition(design: Design) -> bool:
    return has_kind(design, "recognition") or has_kind(design, "recognition", "second_task")


def has_second_task(design: Design) -> bool:
    return any(_phase_values(design, "second_task"))


def has_ratings(design: Design) -> bool:
    return design.imported.ratings if design.imported else any(_phase_values(design, "rating"))


def has_quiz(design: Design) -> bool:
    return any(_phase_values(design, "quiz"))


def is_probabilistic(design: Design) -> bool:
    """Whether the label given as feedback may differ from the answer that scores as right."""
    listed = design.items is not None and design.items.probabilistic
    return listed or bool((design.normal or {}).get("probabilistic"))


def reserved_in(design: Design) -> frozenset[str]:
    """The names that this design's factors, dimensions and item columns may not have."""
    if design.session_format == 1:
        return RESERVED_NAMES
    return RESERVED_NAMES.union(
        ("asked", "answer", "taught"),
        (name for name in planned_tags(design) if name not in design.within),
        ("role",) if has_roles(design) else (),
        ("rating", "rating_rt") if has_ratings(design) else (),
        ("rewarded",) if is_probabilistic(design) else (),
        ("catch_accuracy",) if any(phase.catch for phase in design.phases) else (),
        ("quiz_failures",) if has_quiz(design) else (),
        ("second_task_accuracy",) if has_second_task(design) else (),
        design.added_columns,
    )
