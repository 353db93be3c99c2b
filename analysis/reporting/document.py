"""A document as data: sections of text, tables and figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pandas as pd
from PIL import Image

from ..figures.chart import Chart

_MOST_PARTS = 64  # panels or rows of a figure


@dataclass(frozen=True)
class Text:
    text: str
    is_warning: bool = False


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
    tests: Sequence[dict[str, Any]] = ()  # its rows of tests.csv


@dataclass(frozen=True)
class Gallery:
    caption: str
    pictures: Sequence[tuple[Image.Image, str]]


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
    """Shown on a click, and always in print."""

    summary: str
    blocks: Sequence["Block"]


Block = Text | Lines | Bullets | ReportTable | Chart | Gallery | Cards | Folded


BlockT = TypeVar("BlockT", bound=Block)


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    nulls: list[str] = field(default_factory=list)  # the measures that showed no effect

    def warn(self, text: str) -> None:
        """Add a warning that is also a finding."""
        self.blocks.append(warning(text))
        self.findings.append(text)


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


def numbers_of(sections: Sequence[Section]) -> dict[int, str]:
    """Labels such as 'Table 2', by the `id` of their block. What is folded away is numbered apart,
    as a supplement."""
    shown = {id(block) for section in sections for block in section.blocks}
    numbers: dict[int, str] = {}
    for word, blocks in (
        ("Table", blocks_in(sections, ReportTable)),
        ("Figure", blocks_in(sections, Chart)),
    ):
        for prefix, is_shown in (("", True), ("S", False)):
            keys = (id(block) for block in blocks if (id(block) in shown) == is_shown)
            numbers |= {key: f"{word} {prefix}{number}" for number, key in enumerate(keys, 1)}
    return numbers
