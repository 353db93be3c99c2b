"""The sections that say how a session looks, and how long things stay on the screen."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Discriminator, Field, StrictBool, Tag

from .values import (
    Colour,
    Count,
    Duration,
    Jitter,
    Name,
    Number,
    Positive,
    Seconds,
    Settings,
    later,
)


class FeatureMap(Settings):
    """How a dimension looks: a level for each nominal value, or the two ends of a range."""

    dimension: Name
    levels: tuple[Number | str, ...] = ()


class StimulusSet(Settings):
    kind: Name
    features: dict[str, FeatureMap] = {}
    shuffle_places: StrictBool = later(False)


class Stimulus(StimulusSet):
    """The look of a person's first problem. `then` has those of the second, the third and so on."""

    then: tuple[StimulusSet, ...] = later(())

    @property
    def sets(self) -> tuple[StimulusSet, ...]:
        return (self, *self.then)


def _off_if_false(value: object) -> object:
    return None if value is False else value  # TOML has no null, and a phase may switch one off


def _kind_of_gap(value: object) -> str:
    return "jittered" if isinstance(value, list | tuple) else "fixed"


Gap = Annotated[
    Annotated[Seconds, Tag("fixed")] | Annotated[Jitter, Tag("jittered")],
    Discriminator(_kind_of_gap),
]
Limit = Annotated[Duration | None, BeforeValidator(_off_if_false)]


class Timing(Settings):
    fixation: Gap = 0.5
    feedback: Seconds = 1.0
    blank: Gap = 0.25
    deadline: Limit = None
    thanks: Seconds = 10.0
    stimulus: Limit = later(None)
    mask: Seconds = later(0.0)
    feedback_delay: Seconds = later(0.0)
    item_with_feedback: StrictBool | None = later(None)

    @property
    def item_stays(self) -> bool:
        """Whether the item is still on the screen after the response, as for a rating."""
        return not (self.stimulus or self.mask)

    @property
    def feedback_shows_item(self) -> bool:
        if self.item_with_feedback is None:
            return self.item_stays and not self.feedback_delay
        return self.item_with_feedback

    @property
    def jitters(self) -> dict[str, tuple[float, float]]:
        gaps = {"fixation": self.fixation, "blank": self.blank}
        return {name: ends for name, ends in gaps.items() if isinstance(ends, tuple)}

    @property
    def mean_gaps(self) -> float:
        """The mean duration of the fixation plus that of the blank, in seconds."""
        gaps = (self.fixation, self.blank)
        return sum(sum(gap) / 2 if isinstance(gap, tuple) else gap for gap in gaps)


class Display(Settings):
    size: Positive = 0.6
    units: Literal["height", "degrees"] = "height"
    monitor_width_cm: Positive | None = None
    distance_cm: Positive | None = None
    screen: Count = 1
    background: Colour = "#808080"
    font: Name = "DejaVu Sans"
    text_size: Annotated[Positive, Field(le=0.1)] = 0.032
    direction: Literal["LTR", "RTL", "Arabic"] = "LTR"


class Feedback(Settings):
    style: Literal["plain", "marked"] = "plain"
    right: Colour = "#00734d"
    wrong: Colour = "#b3261e"


class Texts(Settings):
    welcome: str = "Welcome.\n\nPress the space bar to begin."
    key_check: str = "To check the keyboard, press {key}."
    reminder: str = "{key}: {label}"
    correct: str = "Correct. The answer is {label}."
    wrong: str = "Wrong. The answer is {label}."
    too_slow: str = "Too slow."
    rest: str = "Take a short break.\n\nPress the space bar to go on."
    quit: str = "Stop the session?\n\nPress Escape again to stop, or the space bar to go on."
    thanks: str = "That is all. Thank you!\n\nPlease tell the experimenter."
    visit_over: str = later("That is all for today. Thank you!\n\nPlease tell the experimenter.")
    quiz_wrong: str = later(
        "That is not right. Please read the instructions again.\n\nPress the space bar."
    )
    type_number: str = later("Type a number, then press Enter.")
    type_text: str = later("Type your answer, then press Enter.")
    may_skip: str = later("To give no answer, just press Enter.")
    out_of_range: str = later("Please type a number from {low} to {high}.")
    volume: str = later(
        "You should now hear a beep, again and again. Set the volume so that it is clear and "
        "comfortable, and then leave it there.\n\nIf you hear nothing, check the headphones or "
        "speakers before you go on."
    )
    title: Name = later("Research study")
    next: Name = later("Next")
    back: Name = later("Back")
    agree: Name = later("I agree to take part")
    decline: Name = later("I do not agree")
    go_on: str = later("To go on, press the space bar or click Next.")
    choose: str = later("Click your answer, or use the up and down arrows. Then press Enter.")
    unanswered: str = later("Please give an answer.")
    confirm_skip: str = later("You have given no answer. To leave it so, go on once more.")
    unclear_number: str = later(
        "Please type a number with no mark between its thousands, such as 45000. If it has three "
        "decimals, add a 0 at the end."
    )
    too_long: str = later("Please shorten your answer to {high} characters.")
