"""Screens and pages as plain data. The timeline yields them, and a front end gives an input."""

from collections.abc import Generator, Mapping
from typing import Literal, NamedTuple, Protocol, TypeVar

from ..stimuli.scene import Scene
from ..stimuli.sounds import Sound
from ..study.design.pages import Question
from ..study.trial import Trial

QUIT_KEY, CONTINUE_KEY, BACK_KEY, ENTER_KEY = "escape", "space", "left", "return"
MOST_TYPED = 5000  # characters

# Every front end keeps to this layout. Lengths are in window heights, from the centre.
ROW_GAP = " " * 4
MARK_SIZE = 1.7  # of a tick or a cross, in lines of text

T = TypeVar("T")


class Band(NamedTuple):
    """A strip of colour behind a caption, with a mark at each side of the words."""

    colour: str
    mark: Scene


class Caption(NamedTuple):
    """A text on a screen. `above` and `below` are relative to the stimulus.

    The parts of a row lie between `ROW_GAP`s. They run from left to right in any script, as the
    keys that they name do.
    """

    text: str
    place: Literal["middle", "above", "below"] = "middle"
    band: Band | None = None
    is_row: bool = False


class Change(NamedTuple):
    """Another scene takes the place of the last, so many seconds after the screen's onset."""

    after: float
    scene: Scene


class Event(NamedTuple):
    """What a screen's onset is, for a scanner's log and an amplifier."""

    name: str
    code: int
    first_key_code: int = 101  # the other keys' follow it


TRIGGER, FIXATION = Event("trigger", 0, first_key_code=1), Event("fixation", 2)
ITEM_CODE, MISS_CODE, RIGHT_CODE, WRONG_CODE = 10, 200, 201, 202


class Screen(NamedTuple):
    """A timed screen, which stays until one of its inputs is given, or its time is up."""

    background: str
    scene: Scene = ()
    captions: tuple[Caption, ...] = ()
    inputs: Mapping[str, str] = {}  # each key, and the response that it gives
    seconds: float | None = None
    trial: Trial | None = None  # set on the screen that takes the trial's response
    next_screen: "Screen | None" = None  # prepared with this one, so that it appears without delay
    changes: tuple[Change, ...] = ()
    from_response: bool = False  # whether `seconds` count from the end of the screen before
    is_passive_trial: bool = False  # it is a trial that asks nothing, so its onset is logged
    sound: Sound | None = None  # its onset is then the screen's
    event: Event | None = None
    scheduled_at: float | None = None  # `seconds` and `changes` count from this, as from an onset

    @property
    def is_logged(self) -> bool:
        """Whether anything that is stored comes from its input."""
        return bool(self.trial or self.is_passive_trial)


class Page(NamedTuple):
    """A document to read, or a question to answer. Each front end lays it out in its own way."""

    text: str  # Markdown
    key: str = CONTINUE_KEY  # that goes on from a document. Any but the space bar must be pressed
    can_go_back: bool = False
    number: tuple[int, int] = (1, 1)  # as in "the second of three"
    seconds: float | None = None  # after which it goes on by itself
    question: Question | None = None
    answer: str = ""  # the one that the person gave before they turned back
    expected: str = ""  # the right answer of a quiz
    shortcuts: tuple[str, ...] = ()  # for each option, a key that selects it
    sound: Sound | None = None  # played again and again

    @property
    def is_logged(self) -> bool:
        return self.question is not None


class Input(NamedTuple):
    """`key` is empty if the time ran out. The quit key is accepted on every screen.

    A question gives Enter and a `text`: words, a plain number, or the number of an option.
    """

    key: str = ""
    rt: float | None = None
    onset: float | None = None
    late_frames: int | None = None
    text: str = ""
    changed: float | None = None  # the onset of the screen's first change, if that came


Screens = Generator[Screen | Page, Input, T]
"""Screens and pages in order. Each `yield` gives back the input."""


class FrontEnd(Protocol):
    def show(self, screen: Screen) -> Input: ...

    def read(self, page: Page) -> Input: ...


class SessionStopped(Exception):
    """The session ends early. The message is the cause, which goes into its record."""


class QuitPressed(Exception):
    """Raised at the `yield` of the screen on which the quit key was pressed."""


def play(screens: Screens[T], front_end: FrontEnd) -> T:
    """Show each screen, and send its input back. Gives what the generator returns."""
    try:
        screen = next(screens)
        while True:
            given = front_end.read(screen) if isinstance(screen, Page) else front_end.show(screen)
            screen = screens.throw(QuitPressed) if given.key == QUIT_KEY else screens.send(given)
    except StopIteration as end:
        result: T = end.value
        return result


def caption_heights(stimulus_size: float, text_size: float) -> dict[str, float]:
    line = stimulus_size / 2 + 2.5 * text_size
    return {"middle": 0.0, "above": line, "below": -line}


def leaves_room_for_texts(stimulus_size: float, text_size: float) -> bool:
    return caption_heights(stimulus_size, text_size)["above"] + text_size <= 0.5
