"""Screens that are read or typed into: pages, consent, quizzes and questions."""

import math
import unicodedata
from collections.abc import Sequence

from ..study.design.pages import Consent, Page, Question, QuizQuestion
from ..study.design.texts import question_text
from ..study.design.values import Condition, applies
from ..study.tables.table import number_in
from .screen import BACK_KEY, Caption, Input, QuitPressed, Screen, Screens, SessionStopped
from .screen_builder import ScreenBuilder


def confirm_quit(builder: ScreenBuilder) -> Screens[None]:
    try:
        yield builder.page(builder.design.texts.quit)
    except QuitPressed:
        raise SessionStopped("the quit key was pressed") from None


def retry(screen: Screen, builder: ScreenBuilder) -> Screens[Input]:
    """Show the screen, and again if the quit key is pressed and quitting is then cancelled."""
    while True:
        try:
            return (yield screen)
        except QuitPressed:
            yield from confirm_quit(builder)


def page_screens(
    pages: Sequence[Page], condition: Condition, builder: ScreenBuilder
) -> list[Screen]:
    """The pages that this condition reads. All but the first can be turned back."""
    shown = [builder.illustrated(page) for page in pages if applies(page.only, condition)]
    return shown[:1] + [page._replace(inputs={**page.inputs, BACK_KEY: ""}) for page in shown[1:]]


def show_pages(pages: Sequence[Screen], builder: ScreenBuilder) -> Screens[None]:
    place = 0
    while place < len(pages):
        given = yield from retry(pages[place], builder)
        place += -1 if given.key == BACK_KEY else 1


def consent_screen(form: Consent, builder: ScreenBuilder) -> Screen:
    text = form.question.replace("{agree}", form.agree.upper())
    text = text.replace("{decline}", form.decline.upper())
    return builder.page(text)._replace(inputs={form.agree: "", form.decline: ""})


def consent(builder: ScreenBuilder) -> Screens[bool]:
    """Show any consent form. Gives whether the session may go ahead."""
    form = builder.design.consent
    if form is None:
        return True
    yield from show_pages(page_screens(form.text, {}, builder), builder)
    if (yield from retry(consent_screen(form, builder), builder)).key == form.agree:
        return True
    yield from farewell(form.declined, builder)
    return False


def farewell(text: str, builder: ScreenBuilder) -> Screens[None]:
    try:
        yield builder.page(text, seconds=builder.design.timing.thanks)
    except QuitPressed:  # there is nothing left to lose
        return


def passes_quiz(quiz: Sequence[QuizQuestion], builder: ScreenBuilder) -> Screens[bool]:
    """Whether every answer is right. The quiz stops at the first that is wrong."""
    for asked in quiz:
        if (yield from answer_to(asked.as_question(), builder, asked.expected)) != asked.answer:
            return False
    return True


def hint_for(question: Question, builder: ScreenBuilder, *, is_repeat: bool = False) -> Caption:
    """What to type. If the question is repeated after an invalid answer, it gives the range."""
    texts, (low, high), hint = builder.design.texts, question.limits, ""
    if is_repeat and question.kind != "text" and math.isfinite(low):
        hint = texts.out_of_range.replace("{low}", f"{low:g}").replace("{high}", f"{high:g}")
    hint = hint or (texts.type_text if question.kind == "text" else texts.type_number)
    return Caption(f"{hint} {texts.may_skip}" if question.optional else hint, "foot")


def question_screen(question: Question, builder: ScreenBuilder, expected: str = "") -> Screen:
    captions = Caption(question_text(question), "upper"), hint_for(question, builder)
    return Screen(builder.neutral, (), captions, question=question, expected=expected)


def answer_to(question: Question, builder: ScreenBuilder, expected: str = "") -> Screens[str]:
    """Ask until the answer is valid. Gives an empty text if an optional question is skipped."""
    screen = question_screen(question, builder, expected)
    while True:
        typed = " ".join((yield from retry(screen, builder)).text.split())
        answer = _parsed_answer(question, typed)
        if answer or (question.optional and not typed):
            return answer
        hint = hint_for(question, builder, is_repeat=True)
        screen = screen._replace(captions=(screen.captions[0], hint))


def _parsed_answer(question: Question, typed: str) -> str:
    """The answer as it is stored, or an empty text if it is not valid."""
    if question.kind == "text":
        return unicodedata.normalize("NFC", typed)
    digits = "".join(str(unicodedata.decimal(sign, sign)) for sign in typed)  # of any script
    number, (low, high) = number_in(digits), question.limits
    is_unclear = len(digits.partition(",")[2]) == 3  # 1,500 may be thousands or decimals
    if is_unclear or not low <= number <= high or (question.kind != "number" and number % 1):
        return ""
    return question.options[int(number) - 1] if question.options else f"{number:.15g}"
