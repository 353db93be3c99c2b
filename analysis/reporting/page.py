"""A document as one self-contained HTML file, with its figures and tables beside it."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import jinja2
from PIL import Image

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ..figures.chart import FORMATS, Chart, draw
from ..saving import Files, table_file
from .document import ReportTable, Section, blocks_in, numbers_of
from .formats import latex_table, printed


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
    tasks = [
        Task(draw, chart.plot, chart.data, simulated or chart.simulated, chart.fonts)
        for chart in figures
    ]
    outcomes = zip(figures, workers.run(tasks, "Drawing"), strict=True)
    drawn = {chart.name: outcome.required(chart.name) for chart, outcome in outcomes}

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

    numbers = numbers_of(sections)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        printed=printed,
        png_address=_png_address,
        drawn=drawn,
        number_of=lambda block: numbers[id(block)],
        kind_of=lambda block: type(block).__name__,
    )
    page = environment.get_template("document.html").render(
        title=title,
        sections=sections,
        findings=[finding for section in sections for finding in section.findings],
        simulated=simulated,
    )
    return files | {path: page}
