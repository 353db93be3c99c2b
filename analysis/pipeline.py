"""The whole analysis of a dataset, as a list of topics. It reads and writes no study's files."""

import logging
from importlib import import_module
from typing import Any

from ..modeling.parallel.workers import Workers
from ..study.dataset import Dataset
from ..study.errors import SortalError
from .fitting.options import FitOptions
from .fitting.plan import check_request, plan_fits
from .fitting.runs import encoded
from .reporting.document import Section
from .topics.base import Analysis, Topic
from .topics.exploration import corrected_together

logger = logging.getLogger("sortal")

# The folders of `topics`, in the report's order. A topic's `measure` may use those above it.
_FOLDERS = (
    "participants",
    "declared",
    "questionnaire",
    "partitioning",
    "learning",
    "criterion",
    "error_efficiency",
    "transfer",
    "inference",
    "recognition",
    "similarity",
    "second_task",
    "ratings",
    "response_times",
    "context_specificity",
    "model_fits",
    "fitted_responses",
    "attention",
    "strategies",
)
TOPICS: dict[str, Topic[Any]] = {
    name: import_module(f".topics.{name}", __package__).TOPIC for name in _FOLDERS
}


def analyse(dataset: Dataset, options: FitOptions, workers: Workers) -> Analysis:
    """Take every topic's measures. This is the slow part, which `sortal fit` does."""
    if not dataset.runs:
        raise SortalError("So far there are only practice trials. Try again when there are more.")
    has_transfer = any(run.transfer_rows for run in dataset.runs)
    plan = plan_fits(dataset.design, options, has_transfer)
    runs = encoded(dataset.design, dataset.runs, options.responses)
    check_request(dataset, runs, plan)
    for notice in dataset.warnings:
        logger.warning(notice)
    analysis = Analysis(dataset, plan, runs)
    for topic in TOPICS.values():
        if topic.measure:
            analysis.measures[topic.measure] = topic.measure(analysis, workers)
    return analysis


def result_sections(analysis: Analysis) -> list[Section]:
    """Compute every topic's tables and tests, and put them into words and figures. The last
    section lists the exploratory tests."""
    if not analysis.sections:
        sections = [section for topic in TOPICS.values() for section in topic.sections(analysis)]
        analysis.sections.extend([*sections, corrected_together(sections)])
    return analysis.sections
