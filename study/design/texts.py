"""Every text that a design can put on the screen, and the files that it shows."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from .logged import has_quiz
from .markdown import pictures_in
from .pages import Pages, Question, Scale
from .schema import Design

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_PLACEHOLDERS = {
    "key_check": ("key", "label"),
    "reminder": ("key", "label"),
    "correct": ("label",),
    "wrong": ("label",),
    "out_of_range": ("high", "low"),
    "too_long": ("high",),
    **dict.fromkeys(("title", "next", "back", "agree", "decline", "go_on"), ()),
    **dict.fromkeys(("type_number", "type_text", "may_skip", "choose"), ()),
    **dict.fromkeys(("unanswered", "confirm_skip", "unclear_number"), ()),
}
_ON_TRIALS = ("reminder", "correct", "wrong", "too_slow")


class ScreenText(NamedTuple):
    setting: str
    text: str
    placeholders: tuple[str, ...] = ()
    image: str | None = None
    is_on_trials: bool = False  # and so plain text that must fit, where a page is Markdown


def is_picture(level: object) -> bool:
    return PureWindowsPath(str(level)).suffix.lower() in PICTURE_SUFFIXES


def scale_ends(scale: Scale, gap: str) -> str:
    ends = ((1, scale.low), (scale.points, scale.high))
    return gap.join(f"{point} = {meaning}" if meaning else str(point) for point, meaning in ends)


def _with_options(question: Question) -> str:
    ends = [scale_ends(question, " ... ")] if question.kind == "scale" else []
    return "\n".join([question.text, *question.options, *ends])


def _pages(setting: str, pages: Pages, *placeholders: str) -> Iterator[ScreenText]:
    for number, page in enumerate(pages, 1):
        place = f"{setting}[{number}]" if len(pages) > 1 else setting
        yield ScreenText(place, page.text, placeholders, page.image)


def _unused_texts(design: Design) -> list[str]:
    """The texts that this design never shows, so that its font need not have their letters."""
    unused = [] if any(phase.new_visit for phase in design.phases) else ["visit_over"]
    unused += [] if has_quiz(design) else ["quiz_wrong"]
    is_heard = any(look.kind in ("sounds", "tone") for look in design.stimulus_sets)
    unused += [] if is_heard else ["volume"]
    unused += [] if design.consent else ["agree", "decline"]
    if not design.questions:
        unused += ["type_number", "type_text", "may_skip", "out_of_range"]
        unused += ["confirm_skip", "unclear_number", "too_long"]
        unused += [] if design.consent or has_quiz(design) else ["choose", "unanswered"]
    return unused


def texts_of(design: Design) -> Iterator[ScreenText]:
    unused = _unused_texts(design)
    for name, text in design.texts:
        if name not in unused:
            placeholders = _PLACEHOLDERS.get(name, ("keys",))
            yield ScreenText(f"texts.{name}", text, placeholders, is_on_trials=name in _ON_TRIALS)
    if consent := design.consent:
        yield from _pages("consent.text", consent.text)
        yield ScreenText("consent.question", consent.question, ("agree", "decline"))
        yield ScreenText("consent.declined", consent.declined)
    for phase, _, place in design.versions():
        yield from _pages(f"{place}.instructions", phase.instructions, "keys")
        for number, quiz in enumerate(phase.quiz, 1):
            yield ScreenText(f"{place}.quiz[{number}]", _with_options(quiz.as_question()))
        if rating := phase.rating:
            text = f"{rating.text}\n{scale_ends(rating, ' ')}"
            yield ScreenText(f"{place}.rating", text, ("label",), is_on_trials=True)
        if phase.catch:
            yield ScreenText(f"{place}.catch.text", phase.catch.text, ("key",), is_on_trials=True)
    for number, question in enumerate(design.questions, 1):
        yield ScreenText(f"questions[{number}]", _with_options(question))
    if design.debrief:
        yield from _pages("debrief.text", design.debrief.text)


def images_of(design: Design) -> list[str]:
    """The image files of the items, the cues and the pages."""
    maps = (mapping for look in design.stimulus_sets for mapping in look.features.values())
    names = [
        *(item.tags.get("image") for item in design.item_rows),
        *(str(level) for mapping in maps for level in mapping.levels if is_picture(level)),
        *page_images(design),
    ]
    return list(dict.fromkeys(filter(None, names)))


def page_images(design: Design) -> list[str]:
    pages = (shown for shown in texts_of(design) if not shown.is_on_trials)
    names = (name for page in pages for name in (page.image, *pictures_in(page.text)))
    return list(dict.fromkeys(filter(None, names)))


def materials_of(design: Design) -> list[str]:
    """The item table, images and sounds. A font is not counted: its licence may forbid sharing."""
    has_sounds = any(look.kind == "sounds" for look in design.stimulus_sets)
    sounds = dict.fromkeys(item.tags.get("sound", "") for item in design.item_rows if has_sounds)
    table = [design.items.file] if design.items else []
    return [*table, *images_of(design), *filter(None, sounds)]
