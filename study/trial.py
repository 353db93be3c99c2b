"""A trial, and the response to it."""

from dataclasses import dataclass

from .design.values import Features

CATEGORY, RATING = "category", "rating"
FEATURE = "feature: "  # in what is asked, before the name of a dimension
PRACTICE, CATCH = "practice", "catch"


@dataclass(frozen=True, slots=True)
class Trial:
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


def is_correct(trial: Trial, response: Response) -> bool:
    return bool(trial.answer) and response.value == trial.answer
