"""A document as data, rendered as one self-contained HTML file with its figures and tables."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import jinja2
import pandas as pd
from PIL import Image

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ..figures.chart import FORMATS, Chart, draw
from ..saving import Files, table_file
from .formats import heading, latex_table, shown_rows


@dataclass(frozen=True)
class Text:
    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class Lines:
    lines: Sequence[str]


@dataclass(frozen=True)
class ReportTable:
    name: str
    caption: str
    frame: pd.DataFrame
    simulated: bool = False
    is_verbatim: bool = False  # its columns are named by the user, so no name implies a format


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


Block = Text | Lines | ReportTable | Chart | Gallery | Cards | Folded


BlockT = TypeVar("BlockT", bound=Block)


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def warning(text: str) -> Text:
    return Text(text, is_warning=True)


def _flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flattened(block.blocks) if isinstance(block, Folded) else [block]


def blocks_in(sections: Sequence[Section], kind: type[BlockT]) -> list[BlockT]:
    blocks = _flattened([block for section in sections for block in section.blocks])
    return [block for block in blocks if isinstance(block, kind)]


def _png_address(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def document_files(
    path: Path,
    title: str,
    sections: Sequence[Section],
    workers: Workers,
    *,
    simulated: bool,
    assets: Path,
) -> Files:
    """Figures go to `assets`/figures as SVG, PDF and PNG, and tables to `assets`/tables."""
    sections = [section for section in sections if section.blocks]
    figures, tables = blocks_in(sections, Chart), blocks_in(sections, ReportTable)
    outcomes = workers.run(
        [
            Task(draw, each.plot, each.data, simulated or each.simulated, each.fonts)
            for each in figures
        ],
        "Drawing",
    )
    drawn = {
        each.name: found.required(each.name) for each, found in zip(figures, outcomes, strict=True)
    }

    files: Files = {
        assets / "figures" / f"{name}.{suffix}": base64.b64decode(formats[suffix])
        for name, formats in drawn.items()
        for suffix in FORMATS
    }
    for table in tables:
        marked = simulated or table.simulated
        caption = f"Simulated data. {table.caption}" if marked else table.caption
        files[assets / "tables" / f"{table.name}.csv"] = table_file(table.frame, simulated=marked)
        files[assets / "tables" / f"{table.name}.tex"] = latex_table(
            table.frame, caption, table.is_verbatim
        )

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        heading=heading, shown_rows=shown_rows, png_address=_png_address, drawn=drawn
    )
    environment.globals["kind_of"] = lambda block: type(block).__name__
    page = environment.get_template("document.html").render(
        title=title,
        sections=sections,
        findings=[finding for section in sections for finding in section.findings],
        simulated=simulated,
    )
    return files | {path: page}
