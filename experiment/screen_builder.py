"""Builds the screens of trials and pages, as one participant sees them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.scene import Noise, Scene, stroke
from ..study.design.logged import gap_column
from ..study.design.markdown import as_plain_text
from ..study.design.phases import Phase
from ..study.design.presentation import Timing
from ..study.design.schema import Design
from ..study.design.values import Features
from ..study.storage.record import Assignment
from ..study.trial import CATCH, RATING, Response, Trial
from .screen import ROW_GAP, Band, Caption, Change, Page, Screen, Screens
from .wording import Wording, after_a_miss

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

    def during(self, phase: Phase) -> "ScreenBuilder":
        return replace(self, wording=self.wording.during(phase), phase=phase)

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

    def _gap(self, name: str, trial: Trial) -> float:
        length: float | tuple[float, float] = getattr(self.timing, name)
        return float(trial.tags[gap_column(name)]) if isinstance(length, tuple) else length

    def fixation(self, trial: Trial, next_screen: Screen) -> Screen:
        seconds = self._gap("fixation", trial)
        return Screen(self.neutral, (), (Caption("+"),), seconds=seconds, next_screen=next_screen)

    def blank(self, trial: Trial) -> Screen:
        return Screen(self.neutral, seconds=self._gap("blank", trial))

    def scene(self, trial: Trial, changed: Features | None = None) -> Scene:
        if self.appearance is None:
            return ()
        return self.appearance.scene(trial.features | (changed or {}), trial.tags, trial.phase)

    def background(self, trial: Trial) -> str:
        return self.wording.assignment.colours.get(trial.context, self.neutral)

    def item(self, trial: Trial, *captions: Caption, seconds: float | None = None) -> Screen:
        """The trial's stimulus. Any mask is prepared with it."""
        mask = Screen(self.neutral, _MASK) if self.timing.mask else None
        return Screen(
            self.background(trial), self.scene(trial), captions, seconds=seconds, next_screen=mask
        )

    def question(self, trial: Trial, shown: Screen, inputs: Mapping[str, str]) -> Screens[Response]:
        """A fixation cross, then the screen until one of the inputs or the deadline."""
        timing, changes = self.timing, list[Change]()
        if timing.stimulus:
            changes = [Change(timing.stimulus, _MASK)] if timing.mask else []
            changes.append(Change(timing.stimulus + timing.mask, ()))
        screen = shown._replace(
            inputs=inputs, trial=trial, seconds=timing.deadline, changes=tuple(changes)
        )
        yield self.fixation(trial, next_screen=screen)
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
        words = [] if response.value else [self.design.texts.too_slow]
        settings, band = self.design.feedback, None
        if trial.taught:
            lesson = text if response.value or not trial.asked else after_a_miss(text)
            words.append(self.wording.about(lesson, trial.taught))
            if settings.style == "marked":
                band = Band(settings.right, _TICK) if is_right else Band(settings.wrong, _CROSS)
        if not (any(words) or band):
            return None
        caption, seconds = Caption(" ".join(words).strip(), "middle", band), self.timing.feedback
        if not self.timing.feedback_shows_item:
            return Screen(self.background(trial), (), (caption,), seconds=seconds)
        above = caption._replace(place="above")
        return Screen(self.background(trial), self.scene(trial), (above,), seconds=seconds)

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
        points = [str(point) for point in range(1, rating.points + 1)]
        ends = {points[0]: rating.low, points[-1]: rating.high}
        named = [f"{point} = {ends[point]}" if ends.get(point) else point for point in points]
        captions = (
            Caption(self.wording.about(rating.text, label), "above"),
            Caption(ROW_GAP.join(named), "below", is_row=True),
        )
        return self.item(trial, *captions)._replace(inputs={point: point for point in points})

    def rating(self, trial: Trial, response: Response) -> Screens[Response]:
        """What is left of the mask, then the scale. Gives the response with its rating added."""
        if left := self._mask_left(trial, response):
            yield Screen(self.background(trial), _MASK, seconds=left)
        screen = self.scale(trial, trial.label)
        asking = replace(trial, asked=RATING, answer="")
        given = yield screen._replace(
            trial=asking, scene=screen.scene if self.timing.item_stays else ()
        )
        return replace(response, rating=screen.inputs[given.key], rating_rt=given.rt)
