"""The session record: the JSON file beside each log, with all that is not a trial."""

import itertools
import json
import math
import platform
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from ..design.schema import Design
from ..design.values import Condition, later
from ..errors import SortalError
from ..files import read_text
from ..trial import Response

ANALYSIS_PACKAGES = ("scipy", "numba", "pandas", "matplotlib")


# A session is stored in the oldest format that can hold it: see `Design.session_format`.
NEWEST_FORMAT = 2

# After these causes of stopping, the person's place is free again.
ABANDONED, FAILED_QUIZ = "it was abandoned online", "the quiz was failed too often"
TESTED_ONLINE: dict[str, JsonValue] = {"tested": "online"}  # a record's origin

Source = Literal["human", "pilot", "imported", "simulated"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def as_json(self) -> str:
        # One key a line: readable at the top, without a line for every cell of the plan.
        lines = [
            f'  "{key}": {json.dumps(value, ensure_ascii=False)}'
            for key, value in self.model_dump(mode="json").items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"


class Slot(Stored):
    """A place in a cell of the design. The place decides the counterbalancing."""

    condition: Condition
    station: str = ""
    place: int = 0


class Assignment(Stored):
    """One person's counterbalancing, such as each label's name and key."""

    names: dict[str, str] = {}
    keys: dict[str, str] = {}
    colours: dict[str, str] = {}
    diagnostic: int | None = None  # the variant of the generator
    problems: tuple[Condition, ...] = later(())  # in the order in which they come
    drawn_as: dict[str, str] = later({})  # the dimension whose feature each one takes
    turns: dict[str, int] = later({})  # how far each dimension's values are rotated


class Interruption(Stored):
    after_trial: int
    cause: str
    resumed: str
    display: dict[str, JsonValue]
    torn_row: str = ""
    images: dict[str, str] = {}


class Visit(Stored):
    """The start of a visit after the first."""

    after_trial: int
    began: str
    display: dict[str, JsonValue]
    images: dict[str, str] = {}


class Agreement(Stored):
    """When a person consented, and every word of the form that they agreed to."""

    time: str
    wording: str


class Unrated(Stored):
    """A response that is not in the log yet, since a rating or the like is still to come."""

    trial: int
    response: Response


class SessionRecord(Stored):
    format: int = 1
    participant: str
    source: Source
    status: Literal["started", "interrupted", "waiting", "complete"] = "started"
    stop_cause: str = ""
    n_trials: int | None = None
    started: str | None = None
    consent: Agreement | None = later(None)
    slot: Slot
    assignment: Assignment = Assignment()
    seed: int
    versions: dict[str, str]
    display: dict[str, JsonValue] = {}
    interruptions: tuple[Interruption, ...] = ()
    visits: tuple[Visit, ...] = later(())
    answers: dict[str, str] = later({})  # by question; empty if it was skipped
    quiz_failures: int = later(0)
    quizzes_passed: tuple[str, ...] = later(())
    unrated: Unrated | None = later(None)
    set_aside: int = later(0)  # answers from one browser, to screens that another showed again
    origin: dict[str, JsonValue] = {}
    images: dict[str, str] = {}
    design: Design
    plan: dict[str, list[str]] = {}

    @property
    def is_online(self) -> bool:
        return TESTED_ONLINE.items() <= self.origin.items()

    @property
    def holds_its_place(self) -> bool:
        return self.stop_cause not in (ABANDONED, FAILED_QUIZ)

    @property
    def n_visits_finished(self) -> int:
        return len(self.visits) + (self.status in ("waiting", "complete"))

    def resumes_after(self, n_trials: int) -> bool:
        """Whether the session was interrupted after this many trials, other than between visits."""
        is_interrupted = any(pause.after_trial == n_trials for pause in self.interruptions)
        return is_interrupted and all(visit.after_trial != n_trials for visit in self.visits)

    @property
    def hours_between_visits(self) -> list[float]:
        pairs = itertools.pairwise(_times([self.started, *(visit.began for visit in self.visits)]))
        return [(second - first) / timedelta(hours=1) for first, second in pairs]

    @property
    def last_sitting(self) -> datetime | None:
        """When the session was last started or resumed."""
        starts = [self.started, *(visit.began for visit in self.visits)]
        return max(_times(starts + [pause.resumed for pause in self.interruptions]), default=None)

    @property
    def hours_since_last_sitting(self) -> float:
        last = self.last_sitting
        return (datetime.now(UTC) - last) / timedelta(hours=1) if last else math.inf


def _times(texts: list[str | None]) -> list[datetime]:
    return [datetime.fromisoformat(text) for text in texts if text]


StoredT = TypeVar("StoredT", bound=Stored)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def read_stored(path: Path, kind: type[StoredT]) -> StoredT:
    try:
        content = json.loads(read_text(path))
        if isinstance(content, dict) and content.get("format") not in range(1, NEWEST_FORMAT + 1):
            raise SortalError(
                f"{path} has format {content.get('format')!r}, and this sortal reads formats up "
                f"to {NEWEST_FORMAT}. Upgrade sortal."
            )
        return kind.model_validate(content)
    except (json.JSONDecodeError, ValidationError) as error:
        cause = " ".join(str(error).splitlines()[:2])
        raise SortalError(f"{path} is damaged ({cause}). Restore it from a backup.") from None


@cache
def software_versions(*packages: str) -> dict[str, str]:
    """The versions that are stored beside data and results."""
    return {
        **{name: version(name) for name in ("sortal", "numpy", *packages)},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
    }
