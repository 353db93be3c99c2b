"""The session record: the JSON file beside each log, with all that is not a trial."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from ..design.schema import Condition, Design
from ..errors import SortalError
from ..files import read_text

# Format 2 adds kinds of trial. A session that only classifies is still stored as format 1.
NEWEST_FORMAT = 2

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
    """How one person met the design: each label's name and key, and each context's colour."""

    names: dict[str, str] = {}
    keys: dict[str, str] = {}
    colours: dict[str, str] = {}
    diagnostic: int | None = None  # the variant of the generator


class Interruption(Stored):
    after_trial: int
    cause: str
    resumed: str
    display: dict[str, JsonValue]
    torn_row: str = ""
    images: dict[str, str] = {}


class SessionRecord(Stored):
    format: int = 1
    participant: str
    source: Source
    status: Literal["started", "interrupted", "complete"] = "started"
    stop_cause: str = ""
    n_trials: int | None = None
    started: str | None = None
    slot: Slot
    assignment: Assignment = Assignment()
    seed: int
    versions: dict[str, str]
    display: dict[str, JsonValue] = {}
    interruptions: tuple[Interruption, ...] = ()
    origin: dict[str, JsonValue] = {}
    images: dict[str, str] = {}
    design: Design
    plan: dict[str, list[str]] = {}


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
