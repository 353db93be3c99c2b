"""A document as data, and saving it as one self-contained HTML file with its figures and tables."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from PIL import Image

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...study.files import write_atomically
from ..figures.chart import FORMATS, draw
from ..saving import save_table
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


@dataclass(frozen=True)
class Chart:
    """`plot` names a function in `plots`, and `data` holds its arguments as plain values."""

    name: str
    caption: str
    plot: str
    data: dict[str, Any]
    simulated: bool = False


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


def _png_address(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def save_document(
    path: Path,
    title: str,
    sections: Sequence[Section],
    workers: Workers,
    *,
    simulated: bool,
    assets: Path,
) -> Path:
    """Figures go to `assets`/figures as SVG, PDF and PNG, and tables to `assets`/tables."""
    sections = [section for section in sections if section.blocks]
    blocks = list(_flattened([block for section in sections for block in section.blocks]))
    figures = [block for block in blocks if isinstance(block, Chart)]
    tables = [block for block in blocks if isinstance(block, ReportTable)]
    outcomes = workers.run(
        [Task(draw, each.plot, each.data, simulated or each.simulated) for each in figures],
        "Drawing",
    )
    drawn = {
        each.name: found.required(each.name) for each, found in zip(figures, outcomes, strict=True)
    }

    # Leftovers of an earlier analysis could pass for part of this one.
    for folder, suffixes in (("figures", FORMATS), ("tables", ("csv", "tex"))):
        for old in [path for suffix in suffixes for path in (assets / folder).glob(f"*.{suffix}")]:
            old.unlink()
    for name, files in drawn.items():
        for suffix in FORMATS:
            write_atomically(
                assets / "figures" / f"{name}.{suffix}", base64.b64decode(files[suffix]), sync=False
            )
    for table in tables:
        marked = simulated or table.simulated
        save_table(table.frame, assets / "tables" / f"{table.name}.csv", simulated=marked)
        caption = "Simulated data. " * marked + table.caption
        write_atomically(
            assets / "tables" / f"{table.name}.tex", latex_table(table.frame, caption), sync=False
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
    write_atomically(path, page, sync=False)
    return path
