"""The entries that a browser may send: keys, times and typed text, but never a score."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from ...screen import MOST_TYPED

MOST_IN_A_POST = 200

_Seconds = Annotated[float, Field(ge=0, le=1e7)]
_Pixels = Annotated[int, Field(ge=0, le=100_000)]


class Sent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Display(Sent):
    browser: Annotated[str, Field(pattern=r"^[A-Za-z]{1,20}( [0-9]{1,5})?$")]
    window_pixels: tuple[_Pixels, _Pixels]
    full_screen: bool
    refresh_hz: Annotated[float, Field(ge=0, le=1000)]


class Sitting(Sent):
    """The page was opened, to begin a visit or to go on with one."""

    kind: Literal["sitting"]
    visit: Annotated[int, Field(ge=1, le=1000)]
    time: AwareDatetime
    display: Display


class Key(Sent):
    """An empty key means that the time ran out."""

    kind: Literal["key"]
    key: Annotated[str, Field(max_length=20)]
    rt: _Seconds | None
    onset: _Seconds
    late_frames: Annotated[int, Field(ge=0, le=10**9)]


class Text(Sent):
    kind: Literal["text"]
    text: Annotated[str, Field(max_length=MOST_TYPED, pattern=r"^[^\x00-\x09\x0b-\x1f\x7f-\x9f]*$")]


class Back(Sent):
    """The person turned back from a question to the one before it."""

    kind: Literal["back"]


class Stop(Sent):
    """The quiz has been failed too often, which ends the session."""

    kind: Literal["stop"]


class Note(Sent):
    kind: Literal["note"]
    event: Literal["focus lost", "full screen left", "resized"]
    window_pixels: tuple[_Pixels, _Pixels]


Entry = Annotated[Sitting | Key | Text | Back | Stop | Note, Field(discriminator="kind")]


class Post(Sent):
    """`first` is how many entries come before these."""

    first: Annotated[int, Field(ge=0)]
    entries: Annotated[list[Entry], Field(max_length=MOST_IN_A_POST)]


class Enrolment(Sent):
    """`consent` is the digest of the form that was shown."""

    consent: Annotated[str, Field(max_length=64)] | None = None


class Refusal(Exception):
    """`text` names what the participant is told, among the design's `online.texts`."""

    def __init__(self, status: int, text: str, cause: str, receipt: object = None) -> None:
        super().__init__(cause)
        self.status, self.text, self.receipt = status, text, receipt
