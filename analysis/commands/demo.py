"""`sortal demo`: both tasks, from simulated sessions to reports."""

import logging
from pathlib import Path

import joblib

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import compile_model
from ...study.errors import SortalError
from ...study.storage.creation import new_study
from ...study.storage.folder import Folder, Study, has_study
from .report import report
from .simulate import simulate

logger = logging.getLogger("sortal")

_SIZES = {"chips": 96, "partitioning": 48}
_MODELS = ("rmc:inference=gibbs:samples=4:burn_in=1", "rmc", "schema")


def demo(folder: Folder, *, jobs: int | None = None) -> list[Path]:
    """Give the reports' paths. A second run finishes what is missing, and overwrites no data."""
    present = {}
    for template in _SIZES:
        if has_study(Path(folder) / template):
            records = Study(Path(folder) / template).records().values()
            if any(record.source != "simulated" for record in records):
                raise SortalError(
                    f"{Path(folder) / template} holds real participants. Name a new folder."
                )
            present[template] = len(records)
    n_steps = 1 + len(_SIZES)
    logger.info(f"Step 1 of {n_steps}: compiling three models, which is slow only the first time")
    # Left alone, every worker would compile every kernel. This way each compiles its share.
    with Workers(jobs or joblib.cpu_count()) as workers:
        workers.run([Task(compile_model, name) for name in _MODELS], "Compiling", cached=False)
    reports = []
    for step, (template, size) in enumerate(_SIZES.items(), 2):
        logger.info(
            f"Step {step} of {n_steps}, {template}: simulating {size} participants, fitting them "
            "and writing the report"
        )
        if template not in present:
            new_study(template, Path(folder) / template)
        if (missing := size - present.get(template, 0)) > 0:
            simulate(Path(folder) / template, missing, jobs=jobs)
        reports.append(report(Path(folder) / template, jobs=jobs))
    return reports
