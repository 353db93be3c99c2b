"""A draft of a pre-registration, written from the design before there are any data."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...study.design.schema import Design
from ...study.design.values import condition_name
from ...study.errors import series
from ...study.storage.folder import Study
from ...study.tables.reader import Reading, read_table
from ..reporting.document import Block, Bullets, ReportTable, Section, Text, warning
from ..reporting.methods import analysis_plan, design_and_stimuli, how_chosen
from ..reporting.procedure import planned_procedure
from ..reporting.references import reference_section
from ..topics.declared.section import declaration
from ..topics.declared.tables import declared_tests
from .declared_power import DECLARED_TEST
from .difficulty import criterion_phase
from .future_tense import in_future
from .power_sheet import TARGET_POWER
from .saved_power import power_changes, power_notice


def preregistration(study: Study) -> list[Section]:
    """The draft's sections. The sample size is from the study's last power analysis."""
    design = study.design
    tests = list(map(declaration, declared_tests(design)))
    hypotheses: Block = Bullets("Confirmatory analyses, each at α = .05", tests, is_numbered=True)
    if not tests:
        hypotheses = warning(
            "No analysis is declared. Add each under [[analysis.tests]] in study.toml."
        )
    about = (
        "This is a draft from study.toml. Add the hypotheses' directions, the population and how "
        "it is recruited, and the sample size that you commit to. Save it under another name "
        "first: `sortal preview` writes this file again."
    )
    exploratory = Text(
        "All other analyses will be exploratory. An exploratory finding will be stated only if it "
        "passes Holm's correction over all the tests that could give one, at α = .05."
    )
    method = [*design_and_stimuli(design, study.folder), planned_procedure(design)]
    sections = [
        Section("Questions", [Text(about), hypotheses, exploratory]),
        Section(
            "The study",
            [*(Text(in_future(text, design)) for text in method), *map(Text, how_chosen(design))],
        ),
        Section("Sample size", list(_sample_size(study, len(tests)))),
        Section("Exclusions", [Text(_exclusions(design))]),
        Section("Analysis", [*map(Text, _analysis(design))]),
    ]
    return [*sections, replace(reference_section(sections), is_part=False)]


def _analysis(design: Design) -> Iterator[str]:
    yield in_future(" ".join(analysis_plan(design)), design)
    low, high = design.analysis.rt_limits
    yield (
        "A participant's response time will be the median of their correct responses, and of any "
        f"choices that have no right answer. Times under {low:g} s or over {high:g} s will be "
        "left out."
    )
    if criterion_phase(version.phase for version in design.versions()):
        yield (
            "Trials to criterion will also be analysed by Kaplan-Meier curves and, where groups "
            "are compared, by a lognormal regression, with non-learners and those who stop early "
            "as censored. Efficiency (Kittur, Holyoak & Hummel, 2006) will be an ideal observer's "
            "trials to criterion over the participant's, on the same trials, and will be analysed "
            "as its log."
        )
    yield (
        "Learning in a phase with feedback and three or more blocks will also be described by "
        "mixed models (Bates et al., 2015), with a correlated intercept and slope over blocks for "
        "each participant. They will be fitted by the Laplace approximation for accuracy, and by "
        "REML for log response time. Their tests will not count as findings."
    )


def _sample_size(study: Study, n_declared: int) -> Iterator[Block]:
    results, changes = study.results_folder, power_changes(study)
    paths = results / "power.csv", results / "power" / "tables" / "assumed.csv"
    if not all(map(Path.is_file, paths)):
        yield warning(
            "There is no power analysis of this design. Run `sortal power`, and then this again."
        )
        return
    if notice := power_notice(study):
        yield warning(notice)
    assumed, conditions = _saved(paths[1]), [*map(condition_name, study.design.conditions)]
    if changes or (changes is None and [*assumed["condition"]] != conditions):
        return
    power = _saved(paths[0]).astype({"per_cell": int, "total": int})
    for number in range(1, n_declared + 1):
        if not power["analysis"].str.startswith(f"{DECLARED_TEST} {number} ").any():
            yield warning(
                f"The power analysis does not cover confirmatory analysis {number}. "
                "`sortal power` says what it needs."
            )
    yield ReportTable("assumed", "The population that the power analysis assumes.", assumed)
    test = ["analysis", "effect"]
    enough = power[power["power"] >= TARGET_POWER].groupby(test, sort=False).head(1)
    largest = power.groupby(test, sort=False).tail(1)
    table = pd.concat([enough, largest]).drop_duplicates(test).sort_index()
    caption = (
        "From simulated studies: the smallest size tried that gave 80% power, or else the largest."
    )
    table = table.sort_values(
        "analysis", key=lambda name: ~name.str.startswith(DECLARED_TEST), kind="stable"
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
    min_second = rules.min_second_task_accuracy
    phrases = {
        "does not finish": rules.unfinished or None,
        f"has an accuracy below {rules.min_accuracy}": rules.min_accuracy,
        f"misses more than {rules.max_misses} of the trials": rules.max_misses,
        f"has a median response time below {rules.min_median_rt} s": rules.min_median_rt,
        f"has an accuracy on catch trials below {min_catch}": min_catch,
        f"has an accuracy on the second task below {min_second}": min_second,
        f"fails the quiz more than {rules.max_quiz_failures} times": rules.max_quiz_failures,
    }
    used = [phrase for phrase, value in phrases.items() if value is not None]
    if not used:
        return "No rule will leave anyone out."
    return f"A participant will be left out who {series(used, 'or')}."
