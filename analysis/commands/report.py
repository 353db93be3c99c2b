"""`sortal report`: bring the results up to date, and write them up."""

import base64
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ...modeling.parallel.tasks import code_digest
from ...modeling.parallel.workers import Workers
from ...study.covariates import COVARIATES_FILE
from ...study.dataset import Dataset
from ...study.design.items import path_in_study
from ...study.design.texts import materials_of
from ...study.errors import SortalError
from ...study.files import file_hash
from ...study.seeds import model_seed
from ...study.storage.folder import Folder, Study
from ...study.storage.freshness import REPORT_SOURCES, Sources, out_of_date, report_digests
from ...study.storage.loading import load_study
from ...study.storage.record import ANALYSIS_PACKAGES, software_versions
from ..data.cells import covariates_of
from ..figures.chart import Chart, figure_of
from ..fitting.options import OPTIONS_FILE, FitOptions
from ..pipeline import analyse, result_sections
from ..planning.recovery_section import recovery_section
from ..reporting.assembly import Report, assembled
from ..reporting.document import Folded, ReportTable, Section, Text, blocks_in
from ..reporting.page import asset_files, drawn_figures, html_page
from ..reporting.tested import all_tests
from ..reporting.word import word_file
from ..results import Results, published, result_files
from ..saving import Files, cache_of, holding_fit, save_results, table_file
from ..topics import individuals
from .recover import saved_recovery

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger("sortal")


def report(
    folder: Folder, *, pilot: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> Path:
    """Analyse a study, and write its report.

    It repeats the last `fit`, or makes the default one, for whatever has changed since. It writes
    `report.html`, `report.docx`, `appendix.html`, `tests.csv`, and each figure and table, under
    `results/`.

    Args:
        folder: The study's folder.
        pilot: Whether to report on the pilot sessions instead.
        jobs: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask scheduler, to work on a cluster.

    Returns:
        The path of `report.html`.

    Example:
        >>> from sortal.analysis import report, simulate
        >>> from sortal.study import new_study
        >>> study = new_study("custom", "reported")
        >>> people = simulate(study, 4, jobs=1)
        >>> report(study, jobs=1).name
        'report.html'
    """
    study = Study(folder, pilot=pilot)
    assets, title = study.results_folder, study.design.name + (" (pilot)" if pilot else "")
    with holding_fit(study), Workers(jobs, scheduler, cache_of(study)) as workers:
        sources = Sources(digests=report_digests(study))  # first, so that no change is missed
        dataset = load_study(study)
        covariates_of(dataset)  # a fault in them is told before the long work
        analysis = analyse(dataset, FitOptions.load(assets / OPTIONS_FILE), workers)
        files = result_files(published(analysis), assets)
        *topics, exploratory = result_sections(analysis)
        sections = [*topics, recovery_section(saved_recovery(study)), exploratory]
        supplements = [*individuals.TOPIC.sections(analysis), _provenance(study, dataset)]
        written = assembled(sections, dataset, study.folder, supplements)
        files |= _report_files(written, title, assets, workers, dataset.simulated)
        files[assets / "tests.csv"] = table_file(all_tests(sections), simulated=dataset.simulated)
        files[assets / REPORT_SOURCES] = sources.as_json()
        save_results(study, files, assets)
        workers.forget_unused()
    _warn_if_overtaken(study)
    return assets / "report.html"


def _warn_if_overtaken(study: Study) -> None:
    """Sessions, exclusions and edits do not wait for a report."""
    try:
        notice = out_of_date(Study(study.folder, pilot=study.pilot))
    except SortalError:
        notice = "The results are out of date: the design was edited, and cannot be read now."
    if notice:
        logger.warning(f"The study changed while the report was being made. {notice}")


def _report_files(
    written: Report, title: str, assets: Path, workers: Workers, simulated: bool
) -> Files:
    drawn = drawn_figures(written.appendix, workers, simulated=simulated)
    page = partial(html_page, drawn=drawn, numbers=written.numbers, simulated=simulated)
    pictures = {name: base64.b64decode(formats["png"]) for name, formats in drawn.items()}
    to_appendix = "appendix.html", "Appendix: every analysis, table and figure"
    return asset_files(written.appendix, drawn, assets, simulated=simulated) | {
        assets / "report.html": page(
            title, written.page, companion=to_appendix, has_contents=False
        ),
        assets / "appendix.html": page(
            f"{title}: appendix", written.appendix, companion=("report.html", "The report")
        ),
        assets / "report.docx": word_file(
            title, written.manuscript, pictures, written.numbers, simulated=simulated
        ),
    }


def report_figures(results: Results) -> dict[str, "Figure"]:
    """Draw the figures of the report's results, and write nothing.

    Args:
        results: What `fit` returned.

    Returns:
        Matplotlib figures, by the names that end their captions in the report.

    Example:
        >>> from sortal.analysis import fit, report_figures, simulate_dataset
        >>> data = simulate_dataset("custom", 4, jobs=1)
        >>> figures = report_figures(fit(data, ["guess"], only_models=True, jobs=1))
        >>> figures["learning_curves_1"].axes[0].get_ylabel()
        'Proportion correct'
    """
    charts = blocks_in(result_sections(results.analysis), Chart)
    simulated = results.analysis.dataset.simulated
    return {chart.name: figure_of(chart, simulated=simulated) for chart in charts}


def report_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Compute the tables of the report's results, and write nothing.

    Its ANOVAs and contrasts are checked against R's afex and emmeans, and its mixed models against
    lme4.

    Args:
        results: What `fit` returned.

    Returns:
        Data frames, by the names that end their captions in the report. `tests` has a row for each
        test in any of them.

    Example:
        >>> from sortal.analysis import fit, report_tables, simulate_dataset
        >>> data = simulate_dataset("shj", 12, jobs=1)
        >>> tables = report_tables(fit(data, ["guess"], only_models=True, jobs=1))
        >>> tables["accuracy_anova"][["effect", "df1", "df2"]]
          effect  df1  df2
        0   type    5    6
    """
    sections = result_sections(results.analysis)
    tables = {table.name: table.frame.copy() for table in blocks_in(sections, ReportTable)}
    return tables | {"tests": all_tests(sections)}


def _provenance(study: Study, dataset: Dataset) -> Section:
    seed = study.design.seed
    versions = ", ".join(
        f"{name} {version}" for name, version in software_versions(*ANALYSIS_PACKAGES).items()
    )
    logs = [session.path for session in dataset.sessions]
    materials = (path_in_study(study.folder, name) for name in materials_of(study.design))
    inputs = [
        study.design_path,
        *filter(Path.is_file, [*materials, study.folder / COVARIATES_FILE]),
        *(path for log in logs for path in (log, log.with_suffix(".json")) if path.exists()),
    ]
    hashes = pd.DataFrame(
        {"file": path.relative_to(study.folder).as_posix(), "sha256": file_hash(path)}
        for path in inputs
    )
    return Section(
        "Provenance",
        [
            Text(
                f"Computed with {versions} (code {code_digest()[:12]}). The study's seed is "
                f"{seed}, and the models' seed, derived from it, is {model_seed(seed)}."
            ),
            Text(
                "Beside this file, figures/ has each figure as SVG, PDF and PNG, and tables/ has "
                "each table as CSV and LaTeX, under the name at the end of its caption. "
                "report.docx is the short report, and tests.csv has a row for each test."
            ),
            Folded("Input files", [ReportTable("inputs", "The files that were analysed.", hashes)]),
        ],
    )
