"""Commands that simulate, fit, test and report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import (
    Also,
    Free,
    Hierarchical,
    Jobs,
    Models,
    On,
    Pilot,
    Rt,
    Scheduler,
    Seed,
    StudyFolder,
    Values,
    option,
    split_names,
    switch,
)

commands = typer.Typer()


def _values(assignments: list[str] | None) -> dict[str, str]:
    from ..modeling.setups import parse_assignments

    return parse_assignments(assignments or ())


@commands.command()
def simulate(
    folder: StudyFolder,
    n: Annotated[int, option("How many participants to add.", "N", "--n")],
    seed: Seed = None,
    model: Annotated[
        str | None, option("By default, one that suits, varying by person.", "M")
    ] = None,
    values: Values = None,
    jobs: Jobs = None,
) -> None:
    """Add simulated participants to a study."""
    from ..analysis.commands.simulate import simulate
    from ..study.errors import counted

    people = simulate(folder, n, seed=seed, model=model, values=_values(values), jobs=jobs)
    added = " to ".join(dict.fromkeys([people[0], people[-1]]))
    print(f"Added {counted(len(people), 'simulated participant')} to {folder}: {added}.")


@commands.command()
def predict(
    folder: StudyFolder,
    model: Annotated[str, option("A model's name or .py file.", "M")],
    values: Values = None,
    states: Annotated[
        bool, switch("--states", "Add prediction error, entropy and the model's own quantities.")
    ] = False,
    fitted: Annotated[bool, switch("--fitted", "Use each person's best-fitting values.")] = False,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Print a model's probabilities for every trial."""
    from ..analysis.commands.predict import predict
    from ..analysis.saving import csv_text

    given = _values(values)
    table = predict(folder, model, values=given, states=states, fitted=fitted, seed=seed, jobs=jobs)
    sys.stdout.write(csv_text(table))


@commands.command()
def fit(
    folder: StudyFolder,
    models: Models = None,
    values: Values = None,
    free: Free = None,
    on: On = None,
    rt: Rt = False,
    also: Also = None,
    starts: Annotated[int, typer.Option(metavar="N", help="Starting points of each search.")] = 4,
    observer: Annotated[
        str | None, option("The model that efficiency is measured against.", "M")
    ] = None,
    shrink: Annotated[
        bool, switch("--shrink", "Also shrink estimates towards the group's.")
    ] = False,
    hierarchical: Hierarchical = False,
    by: Annotated[
        list[str] | None,
        option("Factors or covariates of a population; groups of a pool.", "NAME,..."),
    ] = None,
    pooled: Annotated[
        bool, switch("--pooled", "Also fit one set of parameters to everyone.")
    ] = False,
    every: Annotated[int | None, option("Also fit each stretch of N trials.", "N")] = None,
    only_models: Annotated[
        bool, switch("--only-models", "Skip every model that is not named, here and in the report.")
    ] = False,
    pilot: Pilot = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Compute efficiencies, and fit models to each person."""
    from ..analysis.commands.fit import fit
    from ..analysis.reporting.formats import plain_table
    from ..study.errors import series

    results = fit(
        folder,
        models or (),
        values=_values(values),
        free=split_names(free),
        on=on,
        rt=rt,
        also=split_names(also),
        starts=starts,
        observer=observer,
        shrink=shrink,
        hierarchical=hierarchical,
        by=split_names(by),
        pooled=pooled,
        every=every,
        only_models=only_models,
        pilot=pilot,
        jobs=jobs,
        scheduler=scheduler,
    )
    shown = ["model", "log_evidence", "log_evidence_error"]
    if not hierarchical:
        shown = ["model", "log_likelihood", "aic", "bic", "held_out", "best_by_bic"]
    if len(results.comparison):
        table = results.comparison.filter(shown)
        print(plain_table(table.rename(columns={"best_by_bic": "people_best_by_bic"})), end="\n\n")
    if results.verdict.text:
        print(f"{results.verdict.text} {results.verdict.advice}".strip(), end="\n\n")
    saved = folder / "pilot" / "results" if pilot else folder / "results"
    optional = ("fits", "population", "pooled", "stretches", "strategies")
    extras = [name for name in optional if len(getattr(results, name))]
    print(f"Wrote {series(str(saved / f'{name}.csv') for name in ('participants', *extras))}.")
    if (saved / "report.html").exists():
        print("The report beside them is older. `sortal report` brings it up to date.")


@commands.command()
def recover(
    folder: StudyFolder,
    models: Models = None,
    n: Annotated[
        int, typer.Option("--n", metavar="N", help="People to simulate from each model.")
    ] = 40,
    values: Values = None,
    free: Free = None,
    on: On = None,
    rt: Rt = False,
    also: Also = None,
    no_confusion: Annotated[bool, switch("--no-confusion", "Fit only the true model.")] = False,
    hierarchical: Hierarchical = False,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Test whether the design identifies parameters and models."""
    from ..analysis.commands.recover import recover
    from ..analysis.reporting.formats import plain_table

    found = recover(
        folder,
        models or (),
        n=n,
        values=_values(values),
        free=split_names(free),
        on=on,
        rt=rt,
        also=split_names(also),
        confusion=not no_confusion,
        hierarchical=hierarchical,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    tables = [
        plain_table(table)
        for table in (found.parameters, found.confusion, found.evidence)
        if len(table)
    ]
    verdict = f"Not identified by this design: {', '.join(found.unidentified) or 'none'}."
    if found.unidentified:
        verdict += " `sortal optimize --parameter` searches for a design that measures one better."
    print("Recovery, from simulated participants:", *tables, verdict, *found.notes, sep="\n\n")


@commands.command()
def report(
    folder: StudyFolder, pilot: Pilot = False, jobs: Jobs = None, scheduler: Scheduler = None
) -> None:
    """Bring the results up to date, and write the report."""
    from ..analysis.commands.report import report

    path = report(folder, pilot=pilot, jobs=jobs, scheduler=scheduler)
    print(f"Report: {path}\nAppendix: {path.with_name('appendix.html')}")


@commands.command()
def anova(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of scores.")],
    dv: Annotated[str | None, option("The dependent variable.", "COL")] = None,
    wide: Annotated[
        list[str] | None, option("In place of --dv: a column for each cell of --within.", "COL,...")
    ] = None,
    between: Annotated[list[str] | None, option("Between-subjects factors.", "COL,...")] = None,
    within: Annotated[list[str] | None, option("Within-subject factors.", "COL,...")] = None,
    covariates: Annotated[list[str] | None, option("Numbers to adjust for.", "COL,...")] = None,
    subject: Annotated[str | None, option("The person, if each has several rows.", "COL")] = None,
    sheet: Annotated[str | None, option("The sheet of a workbook.", "NAME")] = None,
    csv: Annotated[bool, switch("--csv", "Print CSV at full precision.")] = False,
) -> None:
    """Run a Type III ANOVA on any table."""
    from ..analysis.reporting.formats import plain_table
    from ..analysis.saving import csv_text
    from ..analysis.statistics.score_tables import anova_of_file
    from ..study.errors import SortalError

    if bool(dv) == bool(wide):
        raise typer.BadParameter("name the scores with one of --dv and --wide.", param_hint="--dv")
    scores, factors = dv or list(split_names(wide)), (split_names(between), split_names(within))
    try:
        table = anova_of_file(file, scores, *factors, subject, sheet, split_names(covariates))
    except SortalError as error:
        if "," not in (dv or ""):
            raise
        raise SortalError(
            f"--dv takes one column. For a wide table, give --wide {dv} and name what they differ "
            f"in, as in --within time. As one column: {error}"
        ) from None
    sys.stdout.write(csv_text(table) if csv else plain_table(table) + "\n")


@commands.command()
def scale(
    source: Annotated[
        Path, typer.Argument(metavar="DIR|FILE", help="A study, or a table of ratings of pairs.")
    ],
    dimensions: Annotated[int, option("How many the space has; 2 by default.", "K")] = 2,
    pair: Annotated[list[str] | None, option("A file's columns of items.", "COL,COL")] = None,
    rating: Annotated[str, option("A file's column of ratings.", "COL")] = "",
    dissimilarity: Annotated[
        bool, switch("--dissimilarity", "A higher rating means more different.")
    ] = False,
) -> None:
    """Turn ratings of similarity into coordinates."""
    from ..analysis.commands.scale import scale
    from ..analysis.saving import csv_text

    table = scale(source, dimensions, split_names(pair), rating, dissimilarity=dissimilarity)
    sys.stdout.write(csv_text(table))


@commands.command()
def reproduce(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(
        "reproduction"
    ),
    nosofsky: Annotated[
        Path | None, option("Nosofsky et al.'s means: type, block, error.", "FILE")
    ] = None,
    kruschke: Annotated[
        Path | None, option("Kruschke's (1996) means: cues, response, human.", "FILE")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Recompute the papers' numbers, and which model explains which classic result."""
    import pandas as pd

    from ..analysis.commands.reproduce import REPORT_NAME, reproduce
    from ..analysis.reporting.formats import plain_table

    table = reproduce(folder, nosofsky=nosofsky, kruschke=kruschke, jobs=jobs, scheduler=scheduler)
    shown = table.drop(columns="remark"), pd.DataFrame(table.attrs["classic_results"])
    print(*map(plain_table, shown), f"Report: {folder / REPORT_NAME}", sep="\n\n")


@commands.command()
def models(
    folder: Annotated[
        str | None,
        typer.Argument(metavar="[DIR]", help="A study, to see which suit it. Or only a NAME."),
    ] = None,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A model's name or .py file.")
    ] = None,
) -> None:
    """List the models, or explain one model's parameters and settings."""
    from ..analysis.commands.models import models_text

    print(models_text(folder, name))
