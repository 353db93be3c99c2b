"""`sortal demo`: both tasks, from simulated sessions to reports."""

import logging
from pathlib import Path

import joblib

from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.replay import compile_rmc
from ...study.errors import SortalError
from ...study.storage.creation import new_study
from ...study.storage.folder import Folder, Study, has_study
from .report import report
from .simulate import simulate

logger = logging.getLogger("sortal")

_SIZES = {"chips": 96, "partitioning": 48}


def demo(folder: Folder, *, jobs: int | None = None) -> list[Path]:
    """Run again in the same folder, it finishes what is missing and overwrites no data."""
    present = {}
    for task in _SIZES:
        if has_study(Path(folder) / task):
            records = Study(Path(folder) / task).records().values()
            if any(record.source != "simulated" for record in records):
                raise SortalError(
                    f"{Path(folder) / task} holds real participants. Name a new folder."
                )
            present[task] = len(records)
    # Left alone, every worker would compile every kernel. This way each compiles its share.
    with Workers(jobs or joblib.cpu_count()) as workers:
        workers.run(
            [Task(compile_rmc, each) for each in ("particles", "gibbs")], "Compiling", cached=False
        )
    reports = []
    for task, size in _SIZES.items():
        logger.info(f"{task}: simulating {size} participants, fitting them and writing the report")
        if task not in present:
            new_study(task, Path(folder) / task)
        if (missing := size - present.get(task, 0)) > 0:
            simulate(Path(folder) / task, missing, jobs=jobs)
        reports.append(report(Path(folder) / task, jobs=jobs))
    return reports
