"""One example session of a group, screen by screen, read from the steps that a session runs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeGuard

from PIL import Image

from ...experiment import steps
from ...experiment.enrolment import new_record
from ...experiment.pages import consent_pages, question_pages, quiz_pages
from ...experiment.screen import CONTINUE_KEY, Input, Page, Screen, play
from ...experiment.screen_builder import ScreenBuilder
from ...experiment.timeline import MemoryRecorder, Timeline
from ...stimuli.appearance import Appearance
from ...stimuli.raster import thumbnail_of
from ...stimuli.scene import Polygon, Scene, Shape, Word, ink_for, moved
from ...stimuli.sounds import Sound, Tone
from ...study.design.agenda import ScheduledPhase
from ...study.design.items import path_in_study
from ...study.design.markdown import html_of
from ...study.design.pages import WrittenPage
from ...study.design.schema import Design
from ...study.design.texts import scale_ends
from ...study.design.values import Condition, Pattern, applies, condition_name
from ...study.errors import counted, series
from ...study.storage.record import Slot
from ...study.storage.session import Session
from ...study.trial import CATCH, CATEGORY
from ..reporting.document import PicturedScreen, ScreenPart, Storyboard
from ..reporting.page import png_address

_PIXELS, _WIDE_PIXELS, _MARK_PIXELS = 192, 440, 24
_WIDE, _KEY_HEIGHT = 2.3, 0.15  # of a row of items and the keys under them, in stimuli


def in_words(pattern: Pattern) -> str:
    return " and ".join(f"{name} is {series(levels, 'or')}" for name, levels in pattern.items())


class _ExamplePerson:
    """Gives one answer to a trial, or none, and keeps the screens that it was shown."""

    def __init__(self, answer: str | None) -> None:
        self._answer, self.screens = answer, list[Screen]()

    def show(self, screen: Screen) -> Input:
        self.screens.append(screen)
        if self._answer is None and screen.seconds is not None:
            return Input()
        keys = [key for key, value in screen.inputs.items() if value == self._answer]
        return Input(next(iter([*keys, *screen.inputs]), ""))

    def read(self, page: Page) -> Input:
        return Input(page.key)


class ExampleSessions:
    """Nothing is counterbalanced here, so two groups' screens differ only as the groups do."""

    def __init__(self, design: Design, appearance: Appearance) -> None:
        self._design = design.model_copy(update={"counterbalance": ()})
        self._appearance, self._picture = appearance, cache(appearance.picture)

    def of_group(self, group: Condition) -> Iterator[Storyboard]:
        design = self._design
        record = new_record(design, "example", "simulated", Slot(condition=group), design.seed)
        session = Session(Path(record.participant), record, record.design)
        builder = ScreenBuilder.for_person(design, record.assignment, self._appearance.folder)
        yield from self._consent(builder)
        agenda, last_visit = iter(session.agenda), session.agenda[-1].visit
        for visit, parts in itertools.groupby(
            steps.remaining_parts(session, builder), lambda part: part.visit
        ):
            which = f"Visit {visit}" if last_visit > 1 else "The session"
            yield Storyboard(f"{which} begins", [self._page(steps.welcome(builder))])
            for part in parts:
                if part.builder.phase:
                    yield from self._phase(session, part, next(agenda))
                    continue
                for step in part.steps:
                    assert isinstance(step, steps.Questionnaire)
                    asked = question_pages(step.questions)
                    yield Storyboard("Questions", [*map(self._page, asked)])
            pages, text_name = steps.closing(session, builder, is_last=visit == last_visit)
            farewell = builder.farewell(getattr(design.texts, text_name))
            debrief = self._pages(
                pages, design.debrief.text if pages and design.debrief else (), group
            )
            title = f"{which} ends{', with the debrief' * bool(pages)}"
            yield Storyboard(title, [*debrief, self._page(farewell)])
        stop = self._page(builder.page(design.texts.quit), "Only after Escape is pressed.")
        yield Storyboard("At any time", [stop])

    def _consent(self, builder: ScreenBuilder) -> Iterator[Storyboard]:
        if form := self._design.consent:
            declined = self._page(builder.farewell(form.declined), "Only if they decline.")
            yield Storyboard("Consent", [*map(self._page, consent_pages(self._design)), declined])

    def _pages(
        self, pages: Sequence[Page], written: Sequence[WrittenPage], condition: Condition
    ) -> Iterator[PicturedScreen]:
        limits = (source.only for source in written if applies(source.only, condition))
        for page, only in zip(pages, limits, strict=True):
            yield self._page(page, f"Only if {in_words(only)}." if only else "")

    def _phase(
        self, session: Session, part: steps.Part, scheduled: ScheduledPhase
    ) -> Iterator[Storyboard]:
        builder, phase, condition = part.builder, scheduled.phase, session.condition
        name = f"Phase “{phase.name}”"
        if scheduled.problem and not phase.practice:
            name += f" of problem {scheduled.position} ({condition_name(scheduled.problem)})"
        if phase.only:
            name += f", only if {in_words(phase.only)}"
        opening = list[PicturedScreen]()
        for step in part.opening:
            if isinstance(step, steps.Check):
                opening += [] if step.is_skipped else [self._page(step.page)]
                continue
            opening += self._pages(step.pages, phase.instructions, condition | scheduled.problem)
            for asked, page in zip(step.quiz, quiz_pages(step.quiz, step.pages), strict=True):
                opening.append(self._page(page, f"Quiz. The answer is “{asked.answer}”."))
            if step.quiz:
                note = "Only after a wrong answer. The instructions then start again."
                opening.append(self._page(builder.page(self._design.texts.quiz_wrong), note))
        if opening:
            yield Storyboard(f"{name}: before the trials", opening)
        alike: dict[str, list[steps.Step]] = {}
        for later in part.steps:
            kind = (
                later.trial.role == CATCH or later.kind
                if isinstance(later, steps.TrialStep)
                else ""
            )
            alike.setdefault(repr(kind), []).append(later)
        limit = "up to " if phase.criterion else ""
        for first, *others in alike.values():
            if isinstance(first, steps.TrialStep):
                noun = (
                    "catch"
                    if first.trial.role == CATCH
                    else phase.kinds[(first.trial.block - 1) % len(phase.kinds)]
                )
                count = counted(1 + len(others), f"{noun} trial")
                screens = [*self._trial(session, first, builder)]
                yield Storyboard(f"{name}: {limit}{count}, of which this is one", screens)
            elif isinstance(first, Page):
                every = counted((phase.break_every or 0) * (phase.block or 0), "trial")
                yield Storyboard(f"{name}: a break after every {every}", [self._page(first)])

    def _trial(
        self, session: Session, step: steps.TrialStep, builder: ScreenBuilder
    ) -> Iterator[PicturedScreen]:
        """The screens with a right answer, and then those that only another answer brings."""

        def screens_after(answer: str | None) -> list[Screen]:
            person = _ExamplePerson(answer)
            play(Timeline(session, builder, MemoryRecorder(session)).trial(step, builder), person)
            return [
                screen for screen in person.screens if screen.seconds != 0 and not _goes_on(screen)
            ]

        trial = step.trial
        right = trial.taught if trial.asked == CATEGORY and trial.taught else trial.answer
        usual = screens_after(right)
        for screen in usual:
            yield self._pictured(screen)
            for change in screen.changes:
                if screen.seconds is None or change.after < screen.seconds:
                    waiting = ", if no key was pressed" if screen.inputs else ""
                    note = f"The same screen from {change.after:g} s on{waiting}."
                    yield self._pictured(screen._replace(scene=change.scene), note)
        offered = next((screen.inputs.values() for screen in usual if screen.trial), ())
        wrong = next((value for value in offered if value != right), right)
        others = {"In place of the feedback, after a wrong answer.": wrong} if trial.taught else {}
        for note, answer in {**others, "Only if the time runs out.": None}.items():
            if answer is None and not builder.timing.deadline:
                continue
            for screen in screens_after(answer):
                is_new = all(screen.captions != seen.captions for seen in usual)
                if is_new and screen.captions and not screen.inputs:
                    yield self._pictured(screen, note)

    def _page(self, page: Page, note: str = "") -> PicturedScreen:
        def attributes_of(file: str) -> dict[str, str]:
            return {"src": png_address(thumbnail_of(path_in_study(self._appearance.folder, file)))}

        parts = [ScreenPart(page.text, html=html_of(page.text, attributes_of))]
        if question := page.question:
            options = "\n".join(f"○ {option}" for option in question.options)
            scale = scale_ends(question, " … ") if question.kind == "scale" else ""
            parts.append(ScreenPart(options or scale or "[the typed answer]"))
        return PicturedScreen("#ffffff", "#000000", parts, note, _turning(page))

    def _pictured(self, screen: Screen, note: str = "") -> PicturedScreen:
        above, below = list[ScreenPart](), list[ScreenPart]()
        for text, place, band, _ in screen.captions:
            part = ScreenPart(text)
            if band:
                mark = self._picture(band.mark, band.colour, _MARK_PIXELS)
                part = ScreenPart(text, mark, band.colour, ink_for(band.colour))
            (above if place in ("above", "middle") else below).append(part)
        middle = list[ScreenPart]()
        if _is_wide(screen.scene):
            legible = (
                replace(shape, size=_KEY_HEIGHT) if _is_key_under_an_item(shape) else shape
                for shape in screen.scene
            )
            row = moved(tuple(legible), 0, 0, 1 / _WIDE)
            middle = [ScreenPart("", self._strip(row, screen.background, 1.5 / _WIDE))]
        elif screen.scene:
            middle = [ScreenPart("", self._picture(screen.scene, screen.background, _PIXELS))]
        below += [ScreenPart(f"[{_heard(screen.sound)}]")] if screen.sound else []
        parts = [*above, *middle, *below]
        return PicturedScreen(
            screen.background, ink_for(screen.background), parts, note, _duration(screen)
        )

    def _strip(self, scene: Scene, background: str, height: float) -> Image.Image:
        """The middle of a scene, where `height` is a share of its width."""
        margin = round(_WIDE_PIXELS * (1 - height) / 2)
        picture = self._picture(scene, background, _WIDE_PIXELS)
        return picture.crop((0, margin, _WIDE_PIXELS, _WIDE_PIXELS - margin))


def _is_wide(scene: Scene) -> bool:
    xs = (
        x
        for shape in scene
        for x, _ in (shape.points if isinstance(shape, Polygon) else [(shape.x, shape.y)])
    )
    return any(abs(x) > 0.5 for x in xs)


def _heard(sound: Sound) -> str:
    if isinstance(sound, Tone):
        return f"a tone: {sound.frequency:.0f} Hz, {sound.level:.0f} dB, {sound.seconds:.2f} s"
    return sound.path.name


def _is_key_under_an_item(shape: Shape) -> TypeGuard[Word]:
    return isinstance(shape, Word) and shape.y < -0.5


def _goes_on(screen: Screen) -> bool:
    """Whether it is only the rest of an answered screen, on a fixed schedule."""
    return screen.scheduled_at is not None and bool(screen.captions) and screen.event is None


def _turning(page: Page) -> str:
    how = "Space or Next" if page.key == CONTINUE_KEY else page.key.capitalize()
    limit = f", for at most {page.seconds:g} s" if page.seconds else ""
    back = " They can go back." if page.can_go_back else ""
    return f"Until {'Enter or Next' if page.question else how}{limit}.{back}"


def _duration(screen: Screen) -> str:
    keys = [key.capitalize() for key in screen.inputs]
    if not keys:
        return f"{screen.seconds:g} s."
    limit = f", for at most {screen.seconds:g} s" if screen.seconds else ""
    return f"Until {series(keys, 'or')}{limit}."
