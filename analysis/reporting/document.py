"""A document as data: sections of text, tables and figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pandas as pd
from PIL import Image

from ..figures.chart import Chart

_MOST_PARTS = 64  # panels or rows of a figure


Test = dict[str, Any]
"""A row of tests.csv."""


@dataclass(frozen=True)
class Text:
    """A paragraph. It ends with links to whatever the reader should `see`."""

    text: str
    is_warning: bool = False
    see: Sequence["Evidence"] = ()
    is_advice: bool = False  # on using sortal, which has no place in a manuscript


@dataclass(frozen=True)
class Lines:
    lines: Sequence[str]


@dataclass(frozen=True)
class Bullets:
    title: str
    lines: Sequence[str]
    is_numbered: bool = False


@dataclass(frozen=True)
class ReportTable:
    name: str
    caption: str
    frame: pd.DataFrame
    simulated: bool = False
    is_verbatim: bool = False  # its columns are named by the user, so no name implies a format
    tests: Sequence[Test] = ()
    cautions: Sequence[str] = ()  # about its tests; a document gives each once


@dataclass(frozen=True)
class Gallery:
    caption: str
    pictures: Sequence[tuple[Image.Image, str]]


@dataclass(frozen=True)
class ScreenPart:
    """Words, a picture, or words on a `band` of colour with the picture as a mark beside them."""

    text: str
    picture: Image.Image | None = None
    band: str = ""
    ink: str = ""
    html: str = ""  # made from the words, if they are a page's Markdown


@dataclass(frozen=True)
class PicturedScreen:
    background: str
    ink: str
    parts: Sequence[ScreenPart]  # from the top down
    note: str
    duration: str


@dataclass(frozen=True)
class Storyboard:
    """Screens of a session, in order."""

    title: str
    screens: Sequence[PicturedScreen]


@dataclass(frozen=True)
class Card:
    """One person: their accuracy by block, as shares of the card's width and height."""

    title: str
    lines: Sequence[str]
    curve: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


@dataclass(frozen=True)
class Folded:
    """Shown on a click."""

    summary: str
    blocks: Sequence["Block"]
    is_open: bool = False


Block = Text | Lines | Bullets | ReportTable | Chart | Gallery | Storyboard | Cards | Folded
Evidence = ReportTable | Chart

BlockT = TypeVar("BlockT", bound=Block)


@dataclass(frozen=True)
class Finding:
    """A statement for the short report, with the tables and figures that carry it.

    With a `test` it is exploratory, and is stated only if that test passes the correction over all
    such tests. If the test's own p is .05 or more, `otherwise` is stated. Where there is no room
    for every finding, those of higher `rank` are only listed, by their `name`.
    """

    text: str
    evidence: Sequence[Evidence] = ()
    test: Test | None = None
    otherwise: str = ""
    name: str = ""
    rank: int = 0


@dataclass
class Section:
    """Its `blocks` go to the appendix. The short report takes its `findings` and, if it states any,
    the `meaning` of its measure, its `method`, and as many of its `exhibits` as there is room for.
    """

    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    meaning: str = ""
    method: Sequence[str] = ()
    exhibits: list[Evidence] = field(default_factory=list)
    is_part: bool = False  # its title stands over the sections that follow, as Results does

    def warn(self, text: str, advice: str = "") -> None:
        """Add a warning that is also a finding. Only the appendix gives the advice."""
        self.blocks.append(warning(f"{text} {advice}".strip()))
        self.findings.append(Finding(text))


def warning(text: str) -> Text:
    return Text(text, is_warning=True)


def folded_if_long(table: ReportTable, summary: str, most_rows: int) -> Block:
    return table if len(table.frame) <= most_rows else Folded(summary, [table])


def legible(block: Block) -> Block:
    """A figure with a panel or a row for each of very many conditions is slow, and unreadable."""
    if isinstance(block, Folded):
        return replace(block, blocks=list(map(legible, block.blocks)))
    if isinstance(block, Chart) and block.n_parts > _MOST_PARTS:
        return Text(f"The figure {block.name} is left out: it would have {block.n_parts:,} parts.")
    return block


def _flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flattened(block.blocks) if isinstance(block, Folded) else [block]


def blocks_in(sections: Sequence[Section], kind: type[BlockT]) -> list[BlockT]:
    blocks = _flattened([block for section in sections for block in section.blocks])
    return [block for block in blocks if isinstance(block, kind)]


def cautions_of(tables: Sequence[ReportTable]) -> list[Text]:
    """Each caution once, with the tables that it is about."""
    about: dict[str, dict[int, ReportTable]] = {}
    for table in tables:
        for caution in table.cautions:
            about.setdefault(caution, {})[id(table)] = table
    return [Text(text, is_warning=True, see=list(cited.values())) for text, cited in about.items()]


def with_citations(text: Text, numbers: Mapping[int, str]) -> list[str | Evidence]:
    """A paragraph in pieces: its words, and the tables and figures that it cites. These stand in
    brackets at its end, unless they complete its last sentence."""
    cited = [block for block in text.see if id(block) in numbers]
    is_whole = text.text.endswith(".")
    pieces: list[str | Evidence] = [
        piece for block in cited for piece in ("; " if is_whole else " and ", block)
    ][1:]
    if not cited:
        return [text.text]
    return [f"{text.text[:-1]} (", *pieces, ")."] if is_whole else [f"{text.text} ", *pieces, "."]


def numbers_of(
    sections: Sequence[Section], before: Mapping[int, str] | None = None
) -> dict[int, str]:
    """Labels such as 'Table 2', by the `id` of their block. In an appendix they are such as
    'Table A2', but for the blocks that were numbered `before`."""
    numbers, prefix = dict(before or {}), "" if before is None else "A"
    for word, blocks in (
        ("Table", blocks_in(sections, ReportTable)),
        ("Figure", blocks_in(sections, Chart)),
    ):
        new = [id(block) for block in blocks if id(block) not in numbers]
        numbers |= {key: f"{word} {prefix}{number}" for number, key in enumerate(new, 1)}
    return numbers
