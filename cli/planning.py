"""Commands that plan a study: its size, and its design."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Jobs, Models, Scheduler, Seed, StudyFolder, option, split_names, switch

commands = typer.Typer()


def _cell(text: str) -> tuple[str, tuple[float, float]]:
    levels, _, numbers = text.rpartition("=")
    try:
        mean, spread = map(float, numbers.split(","))
    except ValueError:
        raise typer.BadParameter(
            f"write '{text}' as LEVELS=MEAN,SD, such as relational,family=300,150.",
            param_hint="--cell",
        ) from None
    return levels, (mean, spread)


@commands.command()
def power(
    folder: StudyFolder,
    cells: Annotated[
        list[str] | None,
        option(
            "A cell's mean and SD. Give every cell; for declared test 2, as test2:LEVELS.",
            "LEVELS=MEAN,SD",
            "--cell",
        ),
    ] = None,
    pilot: Annotated[
        bool, switch("--pilot", "Take the cells from this study's pilot sessions.")
    ] = False,
    source: Annotated[
        Path | None, option("Take the cells from this study's data.", "DIR", "--from")
    ] = None,
    measure: Annotated[
        str, option("ttc (the default), accuracy, or normal for an uncapped score.", "KIND")
    ] = "ttc",
    correlation: Annotated[
        float | None, option("Of a person's scores in two problems: 0.5, or the pilot's.", "R")
    ] = None,
    n: Annotated[
        str, typer.Option("--n", metavar="N,...", help="People in each cell.")
    ] = "8,12,16,24,32,48,64",
    simulations: Annotated[int, typer.Option(metavar="N", help="Studies of each size.")] = 1000,
    models: Models = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate the power to find an effect, or to tell models apart."""
    from ..analysis.commands.power import power
    from ..analysis.reporting.formats import plain_table

    if not all(size.isdecimal() for size in split_names([n])):
        raise typer.BadParameter("give whole numbers, such as 12,24,48.", param_hint="--n")
    stated = dict(map(_cell, cells or ()))
    if len(stated) < len(cells or ()):
        raise typer.BadParameter("a cell is given twice. Give each once.", param_hint="--cell")
    found = power(
        folder,
        cells=stated,
        pilot=source or pilot,
        measure=measure,
        correlation=correlation,
        sizes=list(map(int, split_names([n]))),
        simulations=simulations,
        models=models or (),
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    tables = [plain_table(table) for table in (found.difficulty, found.power) if len(table)]
    hint = (
        ["For power, state the cells with --cell, or use --pilot or --from."]
        if found.power.empty
        else []
    )
    print(*tables, *hint, f"Report (simulated data): {found.report}", sep="\n\n")


@commands.command()
def optimize(
    folder: StudyFolder,
    target: Annotated[Path, typer.Argument(metavar="NEWDIR", help="A new folder for the result.")],
    models: Models = None,
    vary: Annotated[str, option("labels (the default), test or order.", "WHAT")] = "labels",
    parameters: Annotated[
        list[str] | None, option("With one model: what to estimate.", "NAME,...", "--parameter")
    ] = None,
    keep: Annotated[
        list[str] | None, option("Hold the items with COL=A,B. Repeatable.", "TEST")
    ] = None,
    balanced: Annotated[
        bool, switch("--balanced", "Let the categories become no more unequal.")
    ] = False,
    min_accuracy: Annotated[
        float, option("What every model must reach by the end of training.", "P")
    ] = 0,
    rounds: Annotated[int, typer.Option(metavar="N", help="The length of the search.")] = 30,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for a design that tells models apart, or measures a parameter."""
    from ..analysis.commands.optimize import optimize

    found = optimize(
        folder,
        target,
        models or (),
        vary=vary,
        parameters=split_names(parameters),
        keep=keep or (),
        balanced=balanced,
        min_accuracy=min_accuracy,
        rounds=rounds,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    print(
        *found.notes, "", f"Study: {target}", f"Report (simulated data): {found.report}", sep="\n"
    )
