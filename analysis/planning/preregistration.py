"""A draft of a pre-registration, written from the design before there are any data."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ...study.design.schema import Design
from ...study.design.values import condition_name
from ...study.errors import series
from ...study.tables.reader import Reading, read_table
from ..reporting.document import Block, Bullets, ReportTable, Section, Text, warning
from ..reporting.methods import analysis_plan, design_and_stimuli
from ..reporting.procedure import planned_procedure
from ..topics.declared.section import declaration
from ..topics.declared.tables import declared_tests
from .power_sheet import TARGET_POWER


def preregistration(design: Design, folder: Path, results: Path) -> list[Section]:
    """The draft's sections. The sample size is from the last power analysis in `results`."""
    tests = list(map(declaration, declared_tests(design)))
    hypotheses: Block = Bullets("Confirmatory analyses, each at α = .05", tests, is_numbered=True)
    if not tests:
        hypotheses = warning(
            "No analysis is declared. Add each under [[analysis.tests]] in study.toml."
        )
    about = (
        "This is a draft from study.toml. Add the hypotheses' directions, the population and how "
        "it is recruited, and the sample size that you commit to. The study is described as its "
        "report's Method will describe it. Save it under another name first: `sortal preview` "
        "writes this file again."
    )
    exploratory = Text("All other analyses are exploratory.")
    steps = Text(planned_procedure(design))
    return [
        Section("Questions", [Text(about), hypotheses, exploratory]),
        Section("The study", [*map(Text, design_and_stimuli(design, folder)), steps]),
        Section("Sample size", list(_sample_size(design, results))),
        Section("Exclusions", [Text(_exclusions(design))]),
        Section("Analysis", [Text(" ".join(analysis_plan(design)))]),
    ]


def _sample_size(design: Design, results: Path) -> Iterator[Block]:
    paths = results / "power.csv", results / "power" / "tables" / "assumed.csv"
    conditions = [*map(condition_name, design.conditions)]
    if (
        not all(map(Path.is_file, paths))
        or [*(assumed := _saved(paths[1]))["condition"]] != conditions
    ):
        yield warning(
            "There is no power analysis of this design. Run `sortal power`, and then this again."
        )
        return
    power = _saved(paths[0]).astype({"per_cell": int, "total": int})
    yield ReportTable("assumed", "The population that the last power analysis assumed.", assumed)
    test = ["analysis", "effect"]
    enough = power[power["power"] >= TARGET_POWER].groupby(test, sort=False).head(1)
    largest = power.groupby(test, sort=False).tail(1)
    table = pd.concat([enough, largest]).drop_duplicates(test).sort_index()
    caption = (
        "From simulated studies: the smallest size tried that gave 80% power, or else the largest."
    )
    columns = [*test, "per_cell", "total", "power", "low", "high"]
    yield ReportTable("sample_size", caption, table[columns])


def _saved(path: Path) -> pd.DataFrame:
    table = read_table(path, Reading(strict=True))
    texts = ("condition", "analysis", "effect")
    columns = (name for name in table.columns if name != "source")
    return pd.DataFrame(
        {name: table.text(name) if name in texts else table.numbers(name) for name in columns}
    )


def _exclusions(design: Design) -> str:
    rules, min_catch = design.exclude, design.exclude.min_catch_accuracy
    phrases = {
        "does not finish": rules.unfinished or None,
        f"has an accuracy below {rules.min_accuracy}": rules.min_accuracy,
        f"misses more than {rules.max_misses} of the trials": rules.max_misses,
        f"has a median response time below {rules.min_median_rt} s": rules.min_median_rt,
        f"has an accuracy on catch trials below {min_catch}": min_catch,
        f"fails the quiz more than {rules.max_quiz_failures} times": rules.max_quiz_failures,
    }
    used = [phrase for phrase, value in phrases.items() if value is not None]
    if not used:
        return "No rule leaves anyone out."
    return f"A participant is left out who {series(used, 'or')}."
