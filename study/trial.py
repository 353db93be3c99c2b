"""A trial as it is shown, and the response to it."""

from dataclasses import dataclass, field

from .design.schema import Features


@dataclass(frozen=True, slots=True)
class Trial:
    """What is shown. An empty context or label means that the trial has none."""

    phase: str
    block: int
    features: Features
    context: str
    label: str
    feedback: bool
    tags: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Response:
    """What was done. An empty label is a miss. Times are in seconds."""

    label: str
    rt: float | None = None
    onset: float | None = None
    late_frames: int | None = None
    interrupted: bool = False


def is_correct(trial: Trial, response: Response) -> bool:
    return bool(trial.label) and response.label == trial.label
