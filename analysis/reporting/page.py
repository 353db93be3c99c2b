"""A document as one self-contained HTML file, with its figures and tables beside it."""

import base64
import io
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import jinja2
from PIL import Image

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ..figures.chart import FORMATS, Chart, draw
from ..saving import Files, table_file
from .document import Evidence, ReportTable, Section, Text, blocks_in, numbers_of, with_citations
from .formats import latex_table, printed

Drawn = Mapping[str, Mapping[str, str]]
"""Each figure's files in base 64, by its name and then by their format."""


def png_address(image: Image.Image) -> str:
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
    """A page that stands alone, with any findings at its top, and its figures and tables."""
    findings = [Text(finding.text) for section in sections for finding in section.findings]
    drawn = drawn_figures(sections, workers, simulated=simulated)
    page = html_page(
        title,
        [Section("Findings", [*findings]), *sections],
        drawn,
        numbers_of(sections),
        simulated=simulated,
    )
    return asset_files(sections, drawn, assets, simulated=simulated) | {path: page}


def drawn_figures(sections: Sequence[Section], workers: Workers, *, simulated: bool) -> Drawn:
    figures = blocks_in(sections, Chart)
    tasks = [
        Task(draw, chart.plot, chart.data, simulated or chart.simulated, chart.fonts)
        for chart in figures
    ]
    outcomes = zip(figures, workers.run(tasks, "Drawing"), strict=True)
    return {chart.name: outcome.required(chart.name) for chart, outcome in outcomes}


def asset_files(
    sections: Sequence[Section], drawn: Drawn, assets: Path, *, simulated: bool
) -> Files:
    """Figures go to `assets`/figures as SVG, PDF and PNG, and tables to `assets`/tables."""
    files: Files = {
        assets / "figures" / f"{name}.{suffix}": base64.b64decode(formats[suffix])
        for name, formats in drawn.items()
        for suffix in FORMATS
    }
    for table in blocks_in(sections, ReportTable):
        marked, stem = simulated or table.simulated, assets / "tables" / table.name
        caption = f"Simulated data. {table.caption}" if marked else table.caption
        files[stem.with_suffix(".csv")] = table_file(table.frame, simulated=marked)
        files[stem.with_suffix(".tex")] = latex_table(table.frame, caption, table.is_verbatim)
    return files


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("document.html")


def html_page(
    title: str,
    sections: Sequence[Section],
    drawn: Drawn,
    numbers: Mapping[int, str],
    *,
    simulated: bool,
    companion: tuple[str, str] | None = None,
    has_contents: bool = True,
) -> str:
    """`companion` is the file name of another page and the words that link to it. Links to tables
    and figures that are not on this page lead there."""
    here = numbers_of(sections)

    def anchor(block: Evidence) -> str:
        return f"{'figure' if isinstance(block, Chart) else 'table'}-{block.name}"

    def address(block: Evidence) -> str:
        return f"{'' if id(block) in here or not companion else companion[0]}#{anchor(block)}"

    return _template().render(
        printed=printed,
        png_address=png_address,
        drawn=drawn,
        anchor=anchor,
        address=address,
        with_citations=lambda text: with_citations(text, numbers),
        number_of=lambda block: numbers[id(block)],
        kind_of=lambda block: type(block).__name__,
        title=title,
        sections=[section for section in sections if section.blocks or section.is_part],
        simulated=simulated,
        companion=companion,
        has_contents=has_contents,
    )
