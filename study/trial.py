"""A trial, and the response to it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .design.values import Features

CATEGORY, RATING, RECOGNITION, SIMILARITY = "category", "rating", "recognition", "similarity"
NEW_CATEGORY = "new category"  # one of a phase's own labels, which no model knows
FEATURE = "feature: "  # in what is asked, before the name of a dimension
PRACTICE, CATCH = "practice", "catch"
OLD, NEW = "old", "new"

# Columns of the logs that have a second task, or were taken in a scanner.
SECOND_ASKED, SECOND_ANSWER, SECOND_RESPONSE = "second_asked", "second_answer", "second_response"
RUN, TIMED_EVENTS = "run", ("fixation", "item", "feedback")


class Trial(NamedTuple):
    """One trial as planned. Empty text means that the field does not apply to it."""

    phase: str
    block: int
    # What is shown, and what else is known of it
    features: Features
    context: str
    label: str  # the item's category
    tags: dict[str, str]
    # What happens
    asked: str  # such as CATEGORY
    answer: str  # the response that scores as right
    taught: str  # the category that is then revealed
    role: str = ""  # PRACTICE or CATCH, on a trial that is not analysed


@dataclass(frozen=True, slots=True)
class Response:
    """What the participant did. An empty `value` is a miss, if something was asked.

    Times are in seconds.
    """

    value: str
    rt: float | None = None
    onset: float | None = None
    late_frames: int | None = None
    interrupted: bool = False
    key: str = ""
    rating: str = ""
    rating_rt: float | None = None
    # Of the added columns that are measured. Exported IDs follow the repr, so it leaves them out.
    cells: dict[str, str] = field(default_factory=dict, repr=False)


def is_correct(trial: Trial, response: Response) -> bool:
    return bool(trial.answer) and response.value == trial.answer


def recognition_of(trial: Trial, response: Response) -> tuple[str, str] | None:
    """The right answer and the one given, if the trial or its second task asked: old or new?"""
    own = trial.asked, trial.answer, response.value
    asked, answer, given = own if own[0] == RECOGNITION else second_task_of_trial(trial, response)
    return (answer, given) if asked == RECOGNITION else None


def second_task_of_trial(trial: Trial, response: Response) -> tuple[str, str, str]:
    """What a second task asked, its right answer, and the response. Empty if there was none."""
    given = response.cells.get(SECOND_RESPONSE, "")
    return (trial.tags[SECOND_ASKED], trial.tags[SECOND_ANSWER], given) if given else ("", "", "")
