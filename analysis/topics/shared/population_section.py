"""A population fit as a report shows it."""

from collections.abc import Iterator, Mapping

from ...fitting.names import explained, model_title
from ...fitting.populations import PopulationTables
from ...reporting.document import Block, Finding, ReportTable
from ...reporting.formats import number
from ...reporting.sentences import quoted
from ...reporting.tested import table_of_tests

HIERARCHICALLY = (
    "hierarchically, by adaptive importance sampling. The probit of each parameter's place "
    "within its bounds was normal over people, with priors of N(0, 1) on its mean, N(0, 1) on a "
    "difference between two levels, and N(log 0.5, 0.6) on its log SD."
)


def population_report(
    name: str, population: PopulationTables, subject_of: Mapping[str, str] = {}
) -> tuple[list[Block], list[Finding]]:
    """Its tables, and an exploratory finding for each test. A fit in doubt supports none.

    `subject_of` names any parameters that the section has already explained."""
    setup, n_people, doubt, terms, levels, tests = population
    model, blocks = model_title(setup.name), list[Block]()
    if terms.empty:
        return blocks, []
    caption = (
        f"The population of {model}: posterior medians and 95% intervals. On the log10 scale, 1 is "
        "a factor of 10."
    ) + " This fit is in doubt." * bool(doubt)
    blocks.append(estimates := ReportTable(f"{name}_terms", caption, terms.drop(columns="model")))
    if len(levels):
        caption = f"The median of the population of {model} at each level."
        blocks.append(ReportTable(f"{name}_levels", caption, levels.drop(columns="scale")))
    if tests.empty:
        return blocks, []
    caption = "Wald tests of no effect, from the posterior, Holm-corrected over this table."
    measure = f"the population of {setup.name}"
    table = table_of_tests(
        f"{name}_tests", caption, tests, measure, "Wald test", "parameter", "effect", n=n_people
    )
    return [*blocks, table], [] if doubt else list(
        _findings(population, estimates, table, subject_of)
    )


def _findings(
    population: PopulationTables,
    estimates: ReportTable,
    table: ReportTable,
    subject_of: Mapping[str, str],
) -> Iterator[Finding]:
    terms, model = population.terms, model_title(population.setup.name)
    descriptions = {parameter.name: parameter.description for parameter in population.setup.free}
    for test, (parameter, effect) in zip(
        table.tests, population.tests[["parameter", "effect"]].to_numpy(), strict=True
    ):
        subject = subject_of.get(parameter) or explained(parameter, descriptions[parameter])
        text = f"In {model}, fitted to everyone, {subject} depended on {effect}, {quoted(test)}."
        rows = terms[
            (terms["parameter"] == parameter) & terms["term"].str.startswith(f"{effect}: ")
        ]
        if len(rows) == 1:
            (row,) = rows.to_dict("records")
            later, _, earlier = row["term"].removeprefix(f"{effect}: ").partition(" - ")
            is_ratio = row["scale"] == "log10"
            size, low, high = (
                number(10 ** row[end] if is_ratio else row[end])
                for end in ("estimate", "low", "high")
            )
            between = (
                f"of “{later}” {'to' if is_ratio else 'from'} “{earlier}”"
                if earlier
                else f"({later})"
            )
            text += (
                f" The {'ratio' if is_ratio else 'difference'} {between} was {size}, 95% interval "
                f"[{low}, {high}]."
            )
        yield Finding(
            text,
            [estimates, table],
            test,
            name=f"{effect}, on {subject} in {model}",
            rank=2,
        )
