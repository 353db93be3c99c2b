"""Builds the screens of trials and pages, as one participant sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.scene import Noise, Scene, moved, stroke
from ..study.design.logged import gap_column
from ..study.design.markdown import as_plain_text
from ..study.design.pages import Scale
from ..study.design.phases import Phase
from ..study.design.presentation import Timing
from ..study.design.schema import Design
from ..study.design.values import Features
from ..study.storage.record import Assignment
from ..study.trial import CATCH, RATING, Response, Trial
from .screen import (
    FIXATION,
    ITEM_CODE,
    MISS_CODE,
    RIGHT_CODE,
    ROW_GAP,
    WRONG_CODE,
    Band,
    Caption,
    Change,
    Event,
    Page,
    Screen,
    Screens,
)
from .wording import Wording, after_a_miss

ROW_WIDTH = 2.1  # of several items side by side, in stimuli
_MASK = (Noise(),)
_TICK = (
    stroke((-0.45, 0), (-0.1, -0.35), 0.2, "#ffffff"),
    stroke((-0.17, -0.35), (0.45, 0.4), 0.2, "#ffffff"),
)
_CROSS = tuple(stroke((-0.38, y), (0.38, -y), 0.2, "#ffffff") for y in (0.38, -0.38))


@dataclass(frozen=True)
class ScreenBuilder:
    """A simulated participant needs no pictures, and so no `appearance`."""

    wording: Wording
    appearance: Appearance | None = None
    phase: Phase | None = None

    @classmethod
    def for_person(cls, design: Design, assignment: Assignment, folder: Path) -> "ScreenBuilder":
        return cls(Wording(design, assignment), Appearance(design, folder, assignment))

    def during(self, phase: Phase, responses: Mapping[str, str] = {}) -> "ScreenBuilder":
        return replace(self, wording=self.wording.during(phase, responses), phase=phase)

    @property
    def design(self) -> Design:
        return self.wording.design

    @cached_property
    def timing(self) -> Timing:
        return self.design.timing_of(self.phase) if self.phase else self.design.timing

    @property
    def neutral(self) -> str:
        return self.design.display.background

    def page(self, text: str) -> Page:
        return Page(self.wording.page(text))

    def farewell(self, text: str) -> Page:
        return self.page(text)._replace(seconds=self.design.timing.thanks)

    def key_check(self, key: str) -> Page:
        name = self.wording.about("{label}", self.wording.labels_by_key.get(key, ""))
        text = self.design.texts.key_check.replace("{key}", key.upper())
        return Page(text.replace("{label}", as_plain_text(name)), key)

    def volume_check(self) -> Page | None:
        beep = self.appearance.beep if self.appearance else None
        return self.page(self.design.texts.volume)._replace(sound=beep) if beep else None

    def gap(self, name: str, trial: Trial) -> float:
        """The seconds of this trial's fixation or blank."""
        length: float | tuple[float, float] = getattr(self.timing, name)
        return float(trial.tags[gap_column(name)]) if isinstance(length, tuple) else length

    def fixation(self, trial: Trial, next_screen: Screen) -> Screen:
        cross = Screen(self.neutral, (), (Caption("+"),), event=FIXATION, next_screen=next_screen)
        return cross._replace(seconds=self.gap("fixation", trial))

    def blank(self, trial: Trial) -> Screen:
        return Screen(self.neutral, seconds=self.gap("blank", trial))

    def scene(self, trial: Trial, changed: Features | None = None) -> Scene:
        if self.appearance is None:
            return ()
        return self.appearance.scene(trial.features | (changed or {}), trial.tags, trial.phase)

    def background(self, trial: Trial) -> str:
        return self.wording.assignment.colours.get(trial.context, self.neutral)

    def item(self, trial: Trial, *captions: Caption, seconds: float | None = None) -> Screen:
        """The trial's stimulus. Any mask is prepared with it."""
        appearance, code = self.appearance, ITEM_CODE + self._label_numbers.get(trial.label, 0)
        return Screen(
            self.background(trial),
            self.scene(trial),
            captions,
            seconds=seconds,
            next_screen=Screen(self.neutral, _MASK) if self.timing.mask else None,
            sound=appearance.sound(trial.features, trial.tags, trial.phase) if appearance else None,
            event=Event("item", code),
        )

    @cached_property
    def _label_numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.design.all_labels, 1)}

    def row(self, trial: Trial, items: Sequence[Trial], *captions: Caption) -> Screen:
        """The trial's screen, with these items side by side on it."""
        scenes = (
            moved(self.scene(item), x, 0, scale)
            for item, (x, scale) in zip(items, places_in_a_row(len(items)), strict=True)
        )
        return self.item(trial, *captions)._replace(scene=sum(scenes, Scene()))

    def still_there(self, item: Screen) -> Screen:
        """An item's screen for a later question about it. The item is no new event."""
        scene = item.scene if self.timing.item_stays else ()
        return item._replace(scene=scene, sound=None, event=None)

    def viewing(self, trial: Trial, shown: Screen) -> Screens[Response]:
        """A fixation cross, then a screen that asks nothing."""
        screen = shown._replace(is_passive_trial=True)
        yield self.fixation(trial, next_screen=screen)
        given = yield screen
        return Response("", onset=given.onset, late_frames=given.late_frames)

    def question(
        self, trial: Trial, shown: Screen, inputs: Mapping[str, str], after: Sequence[Screen] = ()
    ) -> Screens[Response]:
        """A fixation cross, any screens that it comes `after`, and then the screen until one of
        the inputs or the deadline."""
        timing, changes = self.timing, list[Change]()
        if timing.stimulus:
            changes = [Change(timing.stimulus, _MASK)] if timing.mask else []
            changes.append(Change(timing.stimulus + timing.mask, ()))
        screens = [
            shown._replace(
                inputs=inputs, trial=trial, seconds=timing.deadline, changes=tuple(changes)
            )
        ]
        for earlier in reversed(after):
            screens.insert(0, earlier._replace(next_screen=screens[0]))
        yield self.fixation(trial, next_screen=screens[0])
        for screen in screens:
            given = yield screen
        value = inputs.get(given.key, "")
        return Response(value, given.rt, given.onset, given.late_frames, key=given.key)

    def _mask_left(self, trial: Trial, response: Response) -> float:
        """Seconds of mask still to run at the response. A late response has seen some of it."""
        timing = self.timing
        if not (timing.stimulus and trial.asked):
            return timing.mask
        taken = response.rt or (0 if response.value else timing.deadline or 0)
        return max(0, min(timing.mask, timing.stimulus + timing.mask - taken))

    def feedback(
        self, trial: Trial, response: Response, text: str = "", is_right: bool = False
    ) -> Screen | None:
        """Says "too slow" after a miss, and `text` if the trial teaches. None if neither holds."""
        is_missed = bool(trial.asked) and not response.value
        if not (trial.taught and trial.asked):
            text = self.design.texts.too_slow * is_missed
            band, code = None, MISS_CODE
        else:
            lesson = self.wording.about(after_a_miss(text) if is_missed else text, trial.taught)
            text = f"{self.design.texts.too_slow} {lesson}".strip() if is_missed else lesson
            band, code = self._band(is_right), MISS_CODE if is_missed else _code_of(is_right)
        if not (text or band):
            return None
        screen = self._told(trial, Caption(text, "middle", band), code)
        if not self.timing.feedback_shows_item:
            return screen
        above = screen.captions[0]._replace(place="above")
        return screen._replace(scene=self.scene(trial), captions=(above,))

    def verdict(self, trial: Trial, text: str, is_right: bool) -> Screen:
        """Feedback that says only whether a response was right."""
        return self._told(trial, Caption(text, "middle", self._band(is_right)), _code_of(is_right))

    def _told(self, trial: Trial, caption: Caption, code: int) -> Screen:
        seconds, event = self.timing.feedback, Event("feedback", code)
        return Screen(self.background(trial), (), (caption,), seconds=seconds, event=event)

    def _band(self, is_right: bool) -> Band | None:
        settings = self.design.feedback
        if settings.style != "marked":
            return None
        return Band(settings.right, _TICK) if is_right else Band(settings.wrong, _CROSS)

    def ending(
        self, trial: Trial, response: Response, feedback: Screen | None = None
    ) -> Screens[None]:
        """What is left of the mask, any delay and feedback, and the blank."""
        mask_left = (
            0 if self.rates_afterwards(trial, response) else self._mask_left(trial, response)
        )
        delay = self.timing.feedback_delay if trial.taught and feedback else 0
        if delay or mask_left:
            yield Screen(
                self.background(trial),
                _MASK if mask_left else (),
                seconds=delay or mask_left,
                next_screen=feedback,
                changes=(Change(mask_left, ()),) if 0 < mask_left < delay else (),
                from_response=bool(delay),
            )
        if feedback:
            yield feedback
        yield self.blank(trial)

    def rates_afterwards(self, trial: Trial, response: Response) -> bool:
        """Whether a rating follows this response. None follows a miss."""
        is_missed = trial.asked and not response.value
        has_rating = self.phase and self.phase.rating and trial.asked != RATING
        return bool(has_rating and not is_missed and trial.role != CATCH)

    def scale(self, trial: Trial, label: str) -> Screen:
        """The item, with the phase's rating scale. Its text may name this category."""
        assert self.phase is not None and self.phase.rating is not None
        rating = self.phase.rating
        captions = Caption(self.wording.about(rating.text, label), "above"), scale_row(rating)
        return self.item(trial, *captions)._replace(inputs=points_of(rating))

    def rating(self, trial: Trial, response: Response) -> Screens[Response]:
        """What is left of the mask, then the scale. Gives the response with its rating added."""
        if left := self._mask_left(trial, response):
            yield Screen(self.background(trial), _MASK, seconds=left)
        screen = self.scale(trial, trial.label)
        asking = trial._replace(asked=RATING, answer="")
        given = yield self.still_there(screen)._replace(trial=asking)
        return replace(response, rating=screen.inputs[given.key], rating_rt=given.rt)


def _code_of(is_right: bool) -> int:
    return RIGHT_CODE if is_right else WRONG_CODE


def places_in_a_row(count: int) -> list[tuple[float, float]]:
    """The centre and the size of each item. Two keep their size, and more shrink."""
    width = ROW_WIDTH / count
    return [((place - (count - 1) / 2) * width, min(1, 0.96 * width)) for place in range(count)]


def points_of(scale: Scale) -> dict[str, str]:
    """Each key, and the rating that it gives."""
    return {str(point): str(point) for point in range(1, scale.points + 1)}


def scale_row(scale: Scale) -> Caption:
    ends = {"1": scale.low, str(scale.points): scale.high}
    named = [f"{point} = {ends[point]}" if ends.get(point) else point for point in points_of(scale)]
    return Caption(ROW_GAP.join(named), "below", is_row=True)
