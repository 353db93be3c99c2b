"""The sections that hold a report's results, and their figures and tables for a notebook."""

from typing import TYPE_CHECKING

import pandas as pd

from ..figures.chart import Chart, figure_of
from ..pipeline import Analysis
from ..results import Results
from .answers import questionnaire_section, rating_section
from .comparison import comparison_section
from .context import gamma_section
from .document import ReportTable, Section, blocks_in
from .generalization import transfer_section
from .learning import learning_sections
from .parameters import parameter_section
from .partitioning import partitioning_section
from .people import flow_section
from .populations import pooled_section, population_section, stretch_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def result_sections(analysis: Analysis) -> list[Section]:
    return [
        flow_section(analysis.dataset),
        questionnaire_section(analysis.dataset),
        partitioning_section(analysis),
        *learning_sections(analysis),
        transfer_section(analysis),
        rating_section(analysis.dataset),
        gamma_section(analysis),
        comparison_section(analysis),
        parameter_section(analysis),
        population_section(analysis),
        pooled_section(analysis),
        stretch_section(analysis),
    ]


def report_figures(results: Results) -> dict[str, "Figure"]:
    """The report's figures, by the names at the ends of their captions."""
    charts = blocks_in(result_sections(results.analysis), Chart)
    simulated = results.analysis.dataset.simulated
    return {chart.name: figure_of(chart, simulated=simulated) for chart in charts}


def report_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The report's tables, its ANOVAs and contrasts among them, by the same kind of name."""
    tables = blocks_in(result_sections(results.analysis), ReportTable)
    return {table.name: table.frame for table in tables}
