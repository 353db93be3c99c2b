"""A screen as plain data. The timeline yields them; a front end shows each, and gives an input."""

from collections.abc import Generator, Mapping
from typing import Literal, NamedTuple, Protocol, TypeVar

from ..stimuli.scene import Scene
from ..study.trial import Trial

QUIT_KEY, CONTINUE_KEY = "escape", "space"

T = TypeVar("T")


class Caption(NamedTuple):
    text: str
    place: Literal["middle", "above", "below"] = "middle"


class Screen(NamedTuple):
    """It stays until one of its inputs is given, or its time is up."""

    background: str
    scene: Scene = ()
    captions: tuple[Caption, ...] = ()
    inputs: Mapping[str, str] = {}  # each key, and the response that it gives
    seconds: float | None = None
    trial: Trial | None = None  # the one whose question it asks
    before: "Screen | None" = None  # one that follows, and must appear without delay


class Input(NamedTuple):
    """`key` is empty if the time ran out. The quit key is accepted on every screen."""

    key: str = ""
    rt: float | None = None
    onset: float | None = None
    late_frames: int | None = None


Screens = Generator[Screen, Input, T]
"""Screens in order. Each `yield` gives back the input."""


class FrontEnd(Protocol):
    def show(self, screen: Screen) -> Input: ...


class SessionStopped(Exception):
    """The session ends early. The message is the cause, which goes into its record."""
