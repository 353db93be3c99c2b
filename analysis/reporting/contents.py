"""The sections that hold a report's results, and their figures and tables for a notebook."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from ..figures.chart import Chart, figure_of
from ..pipeline import Analysis
from ..results import Results
from ..topics.declared.section import declared_section
from .accuracy import learning_section
from .answers import questionnaire_section, rating_section
from .comparison import comparison_section
from .context import gamma_section
from .criterion import criterion_sections
from .document import Block, Folded, ReportTable, Section, Text, blocks_in
from .generalization import transfer_section
from .item_tests import inference_section
from .parameters import parameter_section
from .partitioning import partitioning_section
from .people import flow_section
from .populations import pooled_section, population_section, stretch_section
from .response_times import response_time_section
from .strategies import strategy_section
from .summary import all_tests

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PARTS = 64


def result_sections(analysis: Analysis) -> list[Section]:
    sections = [
        flow_section(analysis.dataset),
        declared_section(analysis),
        questionnaire_section(analysis.dataset),
        partitioning_section(analysis),
        learning_section(analysis),
        *criterion_sections(analysis),
        transfer_section(analysis),
        inference_section(analysis),
        rating_section(analysis),
        response_time_section(analysis),
        gamma_section(analysis),
        comparison_section(analysis),
        parameter_section(analysis),
        population_section(analysis),
        pooled_section(analysis),
        stretch_section(analysis),
        strategy_section(analysis),
    ]
    return [replace(each, blocks=list(map(_legible, each.blocks))) for each in sections]


def _legible(block: Block) -> Block:
    """A figure with a panel or a row for each of very many conditions is slow, and unreadable."""
    if isinstance(block, Folded):
        return replace(block, blocks=list(map(_legible, block.blocks)))
    if isinstance(block, Chart) and block.n_parts > _MOST_PARTS:
        return Text(f"The figure {block.name} is left out: it would have {block.n_parts:,} parts.")
    return block


def report_figures(results: Results) -> dict[str, "Figure"]:
    """The report's figures, by the names at the ends of their captions."""
    charts = blocks_in(result_sections(results.analysis), Chart)
    simulated = results.analysis.dataset.simulated
    return {chart.name: figure_of(chart, simulated=simulated) for chart in charts}


def report_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The report's tables, its ANOVAs and contrasts among them, by the same kind of name.
    `tests` has a row for each test."""
    sections = result_sections(results.analysis)
    tables = {table.name: table.frame for table in blocks_in(sections, ReportTable)}
    return tables | {"tests": all_tests(sections)}
