"""The order of pages that are read or answered: instructions, consent, quizzes and questions."""

import unicodedata
from collections.abc import Sequence

from ..study.design.pages import Question, QuizQuestion, WrittenPage
from ..study.design.schema import Design
from ..study.design.values import Condition, Settings, applies
from ..study.storage.record import Agreement
from ..study.tables.table import number_in
from .screen import BACK_KEY, Input, Page, QuitPressed, Screens, SessionStopped
from .screen_builder import ScreenBuilder

AGREES = "1"  # the first option of the consent form


def confirm_quit(builder: ScreenBuilder) -> Screens[None]:
    try:
        yield builder.page(builder.design.texts.quit)
    except QuitPressed:
        raise SessionStopped("the quit key was pressed") from None


def retry(page: Page, builder: ScreenBuilder) -> Screens[Input]:
    """Show the page, and again if the quit key is pressed and quitting is then cancelled."""
    while True:
        try:
            return (yield page)
        except QuitPressed:
            yield from confirm_quit(builder)


def _numbered(pages: Sequence[Page]) -> list[Page]:
    """All but the first can be turned back."""
    return [
        page._replace(can_go_back=number > 1, number=(number, len(pages)))
        for number, page in enumerate(pages, 1)
    ]


def pages_for(
    written: Sequence[WrittenPage], condition: Condition, builder: ScreenBuilder
) -> list[Page]:
    """The pages that this condition reads."""
    read = (page for page in written if applies(page.only, condition))
    return _numbered([builder.page(page.markdown) for page in read])


def question_pages(questions: Sequence[Question]) -> list[Page]:
    return _numbered([Page(question.text, question=question) for question in questions])


def quiz_pages(quiz: Sequence[QuizQuestion], instructions: Sequence[Page]) -> list[Page]:
    """Turning back from any of them leads to the instructions, and then to the same question."""
    pages = question_pages([asked.as_question() for asked in quiz])
    return [
        page._replace(expected=asked.expected, can_go_back=bool(instructions))
        for page, asked in zip(pages, quiz, strict=True)
    ]


def show_pages(pages: Sequence[Page], builder: ScreenBuilder, first: int = 0) -> Screens[Input]:
    """Gives the input that left the last page."""
    place, given = first, Input()
    while place < len(pages):
        given = yield from retry(pages[place], builder)
        place += -1 if given.key == BACK_KEY else 1
    return given


def first_paragraph_if_default(section: Settings, name: str) -> str:
    """Some defaults end with a line that does not always hold, such as to call the experimenter."""
    text: str = getattr(section, name)
    return text.partition("\n\n")[0] if text == type(section).model_fields[name].default else text


def consent_pages(design: Design) -> list[Page]:
    """The information sheet, and then the question. Empty if the design asks for no consent."""
    if (form := design.consent) is None:
        return []
    text = first_paragraph_if_default(form, "question")
    text = text.replace("{agree}", form.agree.upper()).replace("{decline}", form.decline.upper())
    options = design.texts.agree, design.texts.decline
    question = Question(name="consent", kind="choice", text=text, options=options)
    asking = Page(text, question=question, shortcuts=(form.agree, form.decline))
    return _numbered([*(Page(page.markdown) for page in form.text), asking])


def consent_wording(design: Design) -> str:
    """All that someone reads and chooses in order to agree. Empty if no consent is asked for."""
    texts = [page.text for page in consent_pages(design)]
    return "\n\n".join([*texts, design.texts.agree]) if texts else ""


def agreement(design: Design, time: str) -> Agreement | None:
    return Agreement(time=time, wording=consent_wording(design)) if design.consent else None


def consent(builder: ScreenBuilder) -> Screens[bool]:
    """Show any consent form. Gives whether the session may go ahead."""
    form = builder.design.consent
    if form is None:
        return True
    if (yield from show_pages(consent_pages(builder.design), builder)).text == AGREES:
        return True
    yield from farewell(form.declined, builder)
    return False


def farewell(text: str, builder: ScreenBuilder) -> Screens[None]:
    try:
        yield builder.farewell(text)
    except QuitPressed:  # there is nothing left to lose
        return


def passes_quiz(
    quiz: Sequence[QuizQuestion], instructions: Sequence[Page], builder: ScreenBuilder
) -> Screens[bool]:
    """Whether every answer is right. The quiz stops at the first that is wrong."""
    for asked, page in zip(quiz, quiz_pages(quiz, instructions), strict=True):
        while (answer := (yield from answer_to(page, builder))) is None:
            yield from show_pages(instructions, builder, first=len(instructions) - 1)
        if answer != asked.answer:
            return False
    return True


def answer_to(page: Page, builder: ScreenBuilder, earlier: str = "") -> Screens[str | None]:
    """The answer as it is stored: empty if it was skipped, and None if the person turned back."""
    question = page.question
    assert question is not None
    if earlier in question.options:
        earlier = str(question.options.index(earlier) + 1)
    while True:
        given = yield from retry(page._replace(answer=earlier), builder)
        if given.key == BACK_KEY:
            return None
        answer = _as_stored(question, given.text)
        if answer or (question.optional and not given.text.strip()):
            return answer


def _as_stored(question: Question, given: str) -> str:
    """Empty if it is no answer to the question. A front end says why, and does not give such."""
    if question.kind == "text":
        lines = (" ".join(line.split()) for line in given.strip().split("\n"))
        return unicodedata.normalize("NFC", "\n".join(lines))
    number, (low, high) = number_in(given), question.limits
    if not low <= number <= high or (question.choices and number % 1):
        return ""
    return question.options[int(number) - 1] if question.options else f"{number:.15g}"
