"""What a participant reads and answers around the trials."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PlainSerializer, StrictBool, StrictInt

from .markdown import as_picture
from .values import Name, Names, Pattern, Range, Settings, as_list


class WrittenPage(Settings):
    text: str = ""
    image: Name | None = None
    only: Pattern = {}

    @property
    def markdown(self) -> str:
        return f"{as_picture(self.image)}\n\n{self.text}" if self.image else self.text


def _as_pages(value: object) -> object:
    pages = as_list(value)
    return [{"text": page} if isinstance(page, str) else page for page in pages if page != ""]


def _as_stored(pages: tuple[WrittenPage, ...]) -> object:
    """One page of text is stored as that text, as in format 1."""
    if is_one_text(pages):
        return pages[0].text if pages else ""
    return [page.model_dump(mode="json", exclude_defaults=True) for page in pages]


def is_one_text(pages: tuple[WrittenPage, ...]) -> bool:
    return len(pages) < 2 and not any(page.image or page.only for page in pages)


Pages = Annotated[tuple[WrittenPage, ...], BeforeValidator(_as_pages), PlainSerializer(_as_stored)]


class Consent(Settings):
    text: Pages = ()
    question: Annotated[str, Field(min_length=1)] = (
        "Do you agree to take part?\n\nPress {agree} to agree, or {decline} to decline."
    )
    agree: Name = "j"
    decline: Name = "n"
    declined: str = "Thank you. Nothing has been recorded.\n\nPlease tell the experimenter."


class Debrief(Settings):
    text: Annotated[Pages, Field(min_length=1)]


class Scale(Settings):
    """A rating scale with points numbered from 1. `low` and `high` say what its ends mean."""

    points: Annotated[StrictInt, Field(ge=2, le=101)] = 7
    low: str = ""
    high: str = ""


class Rating(Scale):
    text: Annotated[str, Field(min_length=1)]
    points: Annotated[StrictInt, Field(ge=2, le=9)] = 7  # a digit key for each


class Question(Scale):
    name: Name
    kind: Literal["choice", "number", "scale", "text"]
    text: Annotated[str, Field(min_length=1)]
    options: Names = ()
    range: Range | None = None
    optional: StrictBool = False
    at: Literal["start", "end"] = "end"
    after: Name | None = None

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "scale")

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest answer. An option is given by its number, from 1."""
        if self.kind == "number":
            return self.range or (-math.inf, math.inf)
        return 1, len(self.options) or self.points

    @property
    def choices(self) -> tuple[str, ...]:
        """The options, or the points of the scale. Empty if the answer is typed."""
        points = range(1, self.points + 1) if self.kind == "scale" else ()
        return self.options or tuple(map(str, points))


class QuizQuestion(Settings):
    text: Annotated[str, Field(min_length=1)]
    options: Annotated[Names, Field(min_length=2)]
    answer: Name

    @property
    def expected(self) -> str:
        """The number of the right option."""
        return str(self.options.index(self.answer) + 1)

    def as_question(self) -> Question:
        return Question(name="quiz", kind="choice", text=self.text, options=self.options)
