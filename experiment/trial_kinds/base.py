"""What a kind of trial is. Its fields are its settings, given in a phase's `trial`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from ...stimuli.generators.base import Exemplar, Random
from ...study.design.mistakes import DesignError, read_settings, require_known
from ...study.design.phases import Phase
from ...study.design.presentation import Timing
from ...study.design.schema import AddedColumn, Design
from ...study.design.values import Settings
from ...study.errors import series
from ...study.plugins import plugin, plugin_names
from ...study.trial import Response, Trial
from ..rehearsal import SimulatedMind
from ..screen import Screens
from ..screen_builder import ScreenBuilder

# Words that people may try for the tasks that sortal cannot run yet.
_NOT_YET = {
    "free sorting": ("sort",),
    "self-directed selection": ("select", "directed", "active"),
    "features that the mouse reveals": ("mouse", "reveal"),
}


class Block(NamedTuple):
    """One block of a phase, as it is about to be planned for one person."""

    items: Sequence[Exemplar]  # in the order of their trials
    number: int
    design: Design
    phase: Phase
    earlier: Sequence[Trial]  # those planned for this problem's earlier phases
    rng: Random
    seed: int  # the person's, for what must stay the same from block to block


class Procedure(NamedTuple):
    asked: str
    answer: str
    taught: str
    tags: Mapping[str, str] = {}  # the cells of any planned columns of its own
    others: Sequence[Exemplar] = ()  # further items that it shows


class TrialKind(Settings, ABC):
    asks: ClassVar[bool] = True  # whether it waits for a response
    gives_feedback: ClassVar[bool] = False  # whether feedback has a screen after the response
    is_modelled: ClassVar[bool] = False  # whether models learn from it or predict its response
    n_items: ClassVar[int] = 1  # on a trial; the log has columns for each
    columns: ClassVar[Mapping[str, AddedColumn]] = {}  # any others that it adds to the log

    @abstractmethod
    def procedures(self, block: Block) -> Iterable[Procedure]:
        """For each item: what is asked, which answer is right, and what is then taught."""

    @abstractmethod
    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        """The screens up to the response. They start again if the quit key is pressed."""

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        """The screens after the response is stored."""
        return builder.ending(trial, response, builder.feedback(trial, response))

    def responses(self) -> Mapping[str, str]:
        """Its own responses from left to right, with the name that people read for each. They
        take the place of the labels in reminders and instructions."""
        return {}

    def chance(self, trial: Trial, design: Design, phase: Phase) -> float:
        """The accuracy of someone who guesses, on a trial that has a right answer."""
        return 1 / len(self.responses() or phase.labels or design.labels)

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        return str(mind.rng.choice(options))

    def rated(self, trial: Trial, response: Response) -> Trial:
        """The trial as a rating that follows shows it. It must not reveal the right answer."""
        return trial

    def width(self) -> float:
        """Of its widest screen, in multiples of the stimulus size."""
        return 1

    def has_one_stimulus_screen(self) -> bool:
        return True

    def seconds(self, phase: Phase, timing: Timing, response: float) -> float:
        """The time from the stimulus to the blank, if the answer takes `response` seconds."""
        taken = min(response, timing.deadline or response)
        if not phase.feedback:
            return taken + timing.mask
        return taken + max(timing.mask, timing.feedback_delay) + timing.feedback

    @abstractmethod
    def method(self, design: Design, phase: Phase) -> str:
        """What the report's Method puts after the fixation cross: "A trial had ..."."""

    def texts(self) -> list[str]:
        """Any words of its own, which the font must have."""
        return list(self.responses().values())

    def objection(self, design: Design, phase: Phase) -> str:
        """Why the phase cannot have this kind of trial, with the cure. Empty if it can."""
        return ""

    def objection_to(self, items: Sequence[Exemplar], design: Design, phase: Phase) -> str:
        """Why a block of these items cannot be shown in this way, with the cure."""
        return ""


def kinds_of(phase: Phase, place: str = "trial") -> list[TrialKind]:
    """The phase's kinds of trial, which take its blocks in turn. Raises `DesignError`."""
    kinds, known = [], [name.replace("_", "-") for name in plugin_names(__package__)]
    for name, given in zip(phase.kinds, phase.trial or [{}], strict=True):
        for task, words in () if name in known else _NOT_YET.items():
            if any(word in name.lower() for word in words):
                raise DesignError(
                    place,
                    f"sortal cannot run {task} yet. Run that part in another program, or choose "
                    f"one of: {', '.join(known)}.",
                )
        require_known(place, [name], known, "a kind of trial that sortal supports")
        settings = {key: value for key, value in given.items() if key != "kind"}
        kind = plugin(__package__, name.replace("-", "_"), TrialKind)  # type: ignore[type-abstract]
        kinds.append(read_settings(kind, settings, place))
    return kinds


def in_block(kinds: Sequence[TrialKind], block: int) -> TrialKind:
    return kinds[(block - 1) % len(kinds)]


def teaches_nothing(what: str, phase: Phase) -> str:
    """The objection of a kind that reveals no category, and so must have its phase to itself."""
    if len(phase.kinds) > 1:
        return f"sortal does not support {what} in turn with other kinds. Give it a phase."
    if phase.feedback:
        return f"{what} reveals no category. Set feedback = false."
    if phase.criterion or phase.labels:
        return f"{what} takes neither a criterion nor labels. Remove the phase's."
    return ""


def keys_in_words(design: Design, phase: Phase, count: int) -> str:
    return series([key.upper() for key in (phase.keys or design.keys)[:count]], "or")


def until_a_key(what: str, keys: str, design: Design, phase: Phase) -> str:
    """For the Method: how long something that awaits a key stays."""
    stimulus, deadline = design.timing_of(phase).stimulus, design.timing_of(phase).deadline
    if deadline and design.is_scanned(phase):
        seconds = min(stimulus or deadline, deadline)
        return f"{what} for {seconds:g} s, with {deadline:g} s to press a key ({keys})"
    shown = f"{what} until a key ({keys}) was pressed"
    if stimulus and not (deadline and deadline <= stimulus):
        limit = f"{deadline:g} s from its onset" if deadline else "unlimited time"
        return f"{shown} or for at most {stimulus:g} s (with {limit} to respond)"
    return f"{shown} or for at most {deadline:g} s" if deadline else shown
