"""A population fit as a report shows it."""

from collections.abc import Iterator

from ...fitting.populations import PopulationTables
from ...reporting.document import Block, Finding, ReportTable, warning
from ...reporting.formats import number
from ...reporting.sentences import quoted
from ...reporting.tested import table_of_tests

HIERARCHICALLY = (
    "hierarchically, by adaptive importance sampling. The probit of each parameter's place "
    "within its bounds was normal over people, with priors of N(0, 1) on its mean, N(0, 1) on a "
    "difference between two levels, and N(log 0.5, 0.6) on its log SD."
)


def population_report(name: str, population: PopulationTables) -> tuple[list[Block], list[Finding]]:
    """Its tables, and an exploratory finding for each test. A fit in doubt supports none."""
    model, n_people, doubt, terms, levels, tests = population
    blocks: list[Block] = [warning(doubt)] if doubt else []
    if terms.empty:
        return blocks, []
    caption = (
        f"The population of {model}: posterior medians and 95% intervals. On the log10 scale, 1 is "
        "a factor of 10."
    )
    blocks.append(estimates := ReportTable(f"{name}_terms", caption, terms.drop(columns="model")))
    if len(levels):
        caption = f"The median of {model}'s population at each level."
        blocks.append(ReportTable(f"{name}_levels", caption, levels.drop(columns="scale")))
    if tests.empty:
        return blocks, []
    caption = "Wald tests of no effect, from the posterior, Holm-corrected over this table."
    measure = f"the population of {model}"
    table = table_of_tests(
        f"{name}_tests", caption, tests, measure, "Wald test", "parameter", "effect", n=n_people
    )
    return [*blocks, table], [] if doubt else list(_findings(population, estimates, table))


def _findings(
    population: PopulationTables, estimates: ReportTable, table: ReportTable
) -> Iterator[Finding]:
    terms = population.terms
    for test, (parameter, effect) in zip(
        table.tests, population.tests[["parameter", "effect"]].to_numpy(), strict=True
    ):
        text = (
            f"In the population of {population.model}, {parameter} depended on {effect}, "
            f"{quoted(test)}."
        )
        rows = terms[
            (terms["parameter"] == parameter) & terms["term"].str.startswith(f"{effect}: ")
        ]
        if len(rows) == 1:
            (row,) = rows.to_dict("records")
            unit = " in log10" if row["scale"] == "log10" else ""
            text += (
                " The difference, "
                f"{row['term'].removeprefix(f'{effect}: ').replace(' - ', ' minus ')}, was "
                f"{number(row['estimate'])}{unit}, 95% interval [{number(row['low'])}, "
                f"{number(row['high'])}]."
            )
        yield Finding(
            text,
            [estimates, table],
            test,
            name=f"{effect}, on {parameter} in {population.model}",
            rank=2,
        )
