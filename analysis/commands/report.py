"""`sortal report`: bring the results up to date, and write them up."""

from pathlib import Path

import pandas as pd

from ...modeling.parallel.tasks import code_digest
from ...modeling.parallel.workers import Workers
from ...study.design.items import materials_of, path_in_study
from ...study.files import file_hash
from ...study.seeds import model_seed
from ...study.storage.folder import Folder, Study
from ...study.versions import ANALYSIS_PACKAGES, software_versions
from ..pipeline import Analysis, analyse, result_files
from ..plan import OPTIONS_FILE, FitOptions
from ..reporting.comparison import model_sections
from ..reporting.context import gamma_section
from ..reporting.document import Folded, ReportTable, Section, Text, document_files
from ..reporting.generalization import transfer_section
from ..reporting.learning import learning_sections
from ..reporting.methods import methods_section
from ..reporting.people import flow_section, panel_section
from ..saving import cache_of, holding_fit, save_results


def report(
    folder: Folder, *, pilot: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> Path:
    """Write `results/report.html`, using the models of the last fit, and give its path."""
    study = Study(folder, pilot=pilot)
    results = study.results_folder
    with holding_fit(study), Workers(jobs, scheduler, cache_of(study)) as workers:
        analysis = analyse(study, FitOptions.load(results / OPTIONS_FILE), workers)
        sections = [
            flow_section(analysis),
            *learning_sections(analysis),
            transfer_section(analysis),
            gamma_section(analysis),
            *model_sections(analysis),
            methods_section(analysis),
            panel_section(analysis),
            _provenance(analysis),
        ]
        title = study.design.name + " (pilot)" * pilot
        files = document_files(
            results / "report.html",
            title,
            sections,
            workers,
            simulated=analysis.roster.simulated,
            assets=results,
        )
        save_results(study, result_files(analysis) | files, assets=results)
    return results / "report.html"


def _provenance(analysis: Analysis) -> Section:
    study, seed = analysis.study, analysis.study.design.seed
    versions = ", ".join(
        f"{name} {version}" for name, version in software_versions(*ANALYSIS_PACKAGES).items()
    )
    logs = [session.path for session in analysis.roster.sessions]
    materials = (path_in_study(study.folder, name) for name in materials_of(study.design))
    inputs = [
        study.design_path,
        *filter(Path.is_file, materials),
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
                "each table as CSV and LaTeX, under the name at the end of its caption."
            ),
            Folded("Input files", [ReportTable("inputs", "The files that were analysed.", hashes)]),
        ],
    )
