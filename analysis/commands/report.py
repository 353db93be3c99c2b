"""`sortal report`: bring the results up to date, and write them up."""

from pathlib import Path

import pandas as pd

from ...modeling.parallel.tasks import code_digest
from ...modeling.parallel.workers import Workers
from ...study.covariates import COVARIATES_FILE
from ...study.dataset import Dataset
from ...study.design.items import path_in_study
from ...study.design.texts import materials_of
from ...study.files import file_hash
from ...study.seeds import model_seed
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ...study.versions import ANALYSIS_PACKAGES, software_versions
from ..data.cells import covariates_of
from ..fitting.options import OPTIONS_FILE, FitOptions
from ..pipeline import analyse
from ..planning.recovery_section import recovery_section
from ..reporting.contents import result_sections
from ..reporting.document import Folded, ReportTable, Section, Text
from ..reporting.methods import methods_section
from ..reporting.page import document_files
from ..reporting.people import panel_section
from ..reporting.references import reference_section
from ..reporting.summary import all_tests, with_summary
from ..reporting.word import word_file
from ..results import published, result_files
from ..saving import cache_of, holding_fit, save_results, table_file
from .recover import saved_recovery


def report(
    folder: Folder, *, pilot: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> Path:
    """Write `results/report.html`, using the models of the last fit, and give its path."""
    study = Study(folder, pilot=pilot)
    assets, title = study.results_folder, study.design.name + (" (pilot)" if pilot else "")
    with holding_fit(study), Workers(jobs, scheduler, cache_of(study)) as workers:
        dataset = load_study(study)
        covariates_of(dataset)  # a fault in them is told before the long work
        analysis = analyse(dataset, FitOptions.load(assets / OPTIONS_FILE), workers)
        files = result_files(published(analysis), assets)
        recovery = recovery_section(saved_recovery(study))
        covered = with_summary([*result_sections(analysis), recovery])
        method = methods_section(analysis, study.folder)
        references = reference_section([method, *covered])
        sections = [
            *covered,
            method,
            references,
            panel_section(analysis),
            _provenance(study, dataset),
        ]
        files |= document_files(
            assets / "report.html",
            title,
            sections,
            workers,
            simulated=dataset.simulated,
            assets=assets,
        )
        files[assets / "tests.csv"] = table_file(all_tests(covered), simulated=dataset.simulated)
        parts = {"Method": [method], "Results": covered, "References": [references]}
        pictures = {
            path.stem: content
            for path, content in files.items()
            if path.suffix == ".png" and isinstance(content, bytes)
        }
        files[assets / "report.docx"] = word_file(
            title, parts, pictures, simulated=dataset.simulated
        )
        save_results(study, files, assets)
        workers.forget_unused()
    return assets / "report.html"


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
                "report.docx has the "
                "Method and Results, and tests.csv has a row for each test."
            ),
            Folded("Input files", [ReportTable("inputs", "The files that were analysed.", hashes)]),
        ],
    )
