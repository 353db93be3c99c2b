"""A population fit as a report shows it."""

from collections.abc import Iterator

from ....study.errors import series
from ...fitting.populations import PopulationTables
from ...reporting.document import Block, ReportTable, warning
from ...reporting.formats import number, p_statement
from ...reporting.summary import table_of_tests
from ...statistics import ALPHA


def population_blocks(name: str, population: PopulationTables) -> Iterator[Block]:
    model, doubt, terms, levels, tests = population
    if doubt:
        yield warning(doubt)
    if len(terms):
        caption = (
            f"The population of {model}: posterior medians and 95% intervals. On the log10 scale, "
            "1 is a factor of 10."
        )
        yield ReportTable(f"{name}_terms", caption, terms.drop(columns="model"))
    if len(levels):
        caption = f"The median of {model}'s population at each level."
        yield ReportTable(f"{name}_levels", caption, levels.drop(columns="scale"))
    if len(tests):
        caption = (
            "How far out no effect lies in the posterior, as a Wald test, Holm-corrected over "
            "this table."
        )
        measure = f"the population of {model}"
        yield table_of_tests(
            f"{name}_tests", caption, tests, measure, "Wald test", "parameter", "effect"
        )


def population_findings(population: PopulationTables) -> list[str]:
    """A fit that is in doubt supports none."""
    model, doubt, terms, _, tests = population
    if doubt or tests.empty:
        return []
    found = []
    for test in tests[tests["p_holm"] < ALPHA].to_dict("records"):
        prefix, size = f"{test['effect']}: ", p_statement(test["p_holm"])
        rows = terms[
            (terms["parameter"] == test["parameter"]) & terms["term"].str.startswith(prefix)
        ]
        if len(rows) == 1:
            (row,) = rows.to_dict("records")
            unit = " in log10" if row["scale"] == "log10" else ""
            size = (
                f"{row['term'].removeprefix(prefix).replace(' - ', ' − ')}: "
                f"{number(row['estimate'])}{unit}, 95% interval [{number(row['low'])}, "
                f"{number(row['high'])}]"
            )
        found.append(f"{test['parameter']} depended on {test['effect']} ({size})")
    if found:
        return [f"In the population of {model}, {series(found)}."]
    what = tests["parameter"].iloc[0] if tests["parameter"].nunique() == 1 else "any parameter"
    return [
        f"The population of {model} showed no reliable effect of "
        f"{series(tests['effect'].unique(), 'or')} on {what}, which does not prove that there is "
        "none."
    ]
