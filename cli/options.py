"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def option(help: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


def switch(name: str, help: str) -> Any:
    return Option(name, help=help)


def split_names(texts: list[str] | None) -> list[str]:
    """`--flag a,b --flag c` means a, b and c."""
    return [name.strip() for text in texts or () for name in text.split(",") if name.strip()]


StudyFolder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]
Participant = Annotated[str | None, option("The participant's ID.", "ID", "--participant")]
Pilot = Annotated[bool, switch("--pilot", "Use the pilot sessions, which are kept apart.")]
Windowed = Annotated[bool, switch("--windowed", "Open a window instead of the full screen.")]
Screen = Annotated[
    int | None, Option(min=1, metavar="N", help="The screen to use; 1 is the first.")
]
Seed = Annotated[int | None, Option(min=0, metavar="S", help="By default, the study's seed.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes; by default, one a core.")]
Scheduler = Annotated[str | None, option("Run on this Dask scheduler.", "ADDRESS")]
Values = Annotated[
    list[str] | None, option("Fix a parameter or setting. Repeatable.", "NAME=VALUE", "--set")
]
Models = Annotated[
    list[str] | None,
    option(
        "A model's name or .py file, maybe with :NAME=VALUE. Repeatable; 'all' is every suitable "
        "one.",
        "M",
        "--model",
    ),
]
Free = Annotated[list[str] | None, option("Also fit these parameters.", "NAME,...")]
On = Annotated[
    str | None, option("The responses to fit: training, transfer, both, or a phase.", "TRIALS")
]
Rt = Annotated[bool, switch("--rt", "Fit each choice together with its time.")]
Also = Annotated[
    list[str] | None, option("Also fit recognition, typicality or inference.", "KIND,...")
]
Hierarchical = Annotated[
    bool, switch("--hierarchical", "Also fit a population, and compare by it.")
]
