"""Commands that bring data in and send it out."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Jobs, StudyFolder, option, split_names, switch

commands = typer.Typer()

Text = str | None
Several = list[str] | None


@commands.command("import")
def import_(
    call: typer.Context,
    folder: StudyFolder,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files, folders or wildcards.")
    ],
    participant: Annotated[
        Several, option("The ID's column(s); or filename, or folder.", "COL,...")
    ] = None,
    label: Annotated[
        Text, option("The right category; empty on a trial without feedback.", "COL")
    ] = None,
    response: Annotated[Text, option("The answer; empty for a miss.", "COL")] = None,
    nominal: Annotated[Several, option("Features with named values.", "COL,...")] = None,
    continuous: Annotated[Several, option("Numeric features.", "COL,...")] = None,
    relations: Annotated[
        Several, option("Nominal features that are relations, as 'larger than'.", "COL,...")
    ] = None,
    context: Annotated[Text, option("The context.", "COL")] = None,
    between: Annotated[Several, option("Between-subjects factors.", "COL,...")] = None,
    problem: Annotated[Text, option("Which of a person's several problems.", "COL")] = None,
    transfer_by: Annotated[
        Several, option("Within-subject factors at transfer.", "COL,...")
    ] = None,
    rt: Annotated[Text, option("The response time.", "COL")] = None,
    rt_unit: Annotated[Text, option("s (the default) or ms.", "UNIT")] = None,
    correct: Annotated[
        Text, option("1 if right: checked, or used for a missing column.", "COL")
    ] = None,
    error: Annotated[Text, option("As --correct, but 1 if wrong.", "COL")] = None,
    correct_codes: Annotated[
        Several, option("The values of --correct for right, wrong and time-out.", "CODE,...")
    ] = None,
    keep: Annotated[
        Several, option("Keep rows that pass COL, COL=A,B or COL!=A,B. Repeatable.", "TEST")
    ] = None,
    no_feedback: Annotated[
        Text, option("Rows that had no feedback, though labelled.", "TEST")
    ] = None,
    observed: Annotated[
        Text, option("Rows that showed the category and asked nothing.", "TEST")
    ] = None,
    practice: Annotated[Text, option("Rows that are kept but not analysed.", "TEST")] = None,
    recognition: Annotated[Text, option("Rows that asked: old or new?", "TEST")] = None,
    studied: Annotated[Text, option("Those of them whose item is old.", "TEST")] = None,
    said_old: Annotated[Text, option("The answers that mean old.", "[COL=]VALUE,...")] = None,
    rating: Annotated[Text, option("A rating, with a response or alone.", "COL")] = None,
    visit: Annotated[Text, option("The number of the visit.", "COL")] = None,
    given: Annotated[Several, option("Groups that were not assigned.", "COL,...")] = None,
    absent: Annotated[Several, option("Features whose empty cells mean absent.", "COL,...")] = None,
    cues: Annotated[Several, option("Columns that name the cues shown.", "COL,...")] = None,
    carry: Annotated[Several, option("Other facts about people or items.", "COL,...")] = None,
    missing: Annotated[Several, option("Codes for a missing value.", "CODE,...")] = None,
    keys: Annotated[Several, option("f=A,j=B, or group=2:f=B,j=A. Repeatable.", "MAP")] = None,
    labels: Annotated[
        Several, option("The labels, in order; by default those found.", "NAME,...")
    ] = None,
    several: Annotated[
        Text, option("Of several keys in a cell, the first or last.", "WHICH")
    ] = None,
    order: Annotated[Several, option("Sort each person's trials by these.", "COL,...")] = None,
    split: Annotated[
        Several, option("Split a code such as 011 into columns. Repeatable.", "COL=NEW,...")
    ] = None,
    items: Annotated[Path | None, option("A table of items, or one for each file.", "FILE")] = None,
    item: Annotated[Text, option("The column that the trials share with --items.", "COL")] = None,
    name_pattern: Annotated[
        Text, option("Columns from file names, as {group}_{id}.", "PATTERN")
    ] = None,
    columns: Annotated[
        Several, option("Column names for files with no header.", "NAME,...")
    ] = None,
    sheet: Annotated[Text, option("The sheet, or the MATLAB or R variable.", "NAME")] = None,
    encoding: Annotated[Text, option("If it is not found rightly, as cp1250.", "NAME")] = None,
    exact_case: Annotated[
        bool, switch("--exact-case", "Treat 'a' and 'A' as different values.")
    ] = False,
    depends: Annotated[
        Several, option("A dependency, for the observer. Repeatable.", "CHILD=PARENT,...")
    ] = None,
    block: Annotated[int | None, option("Trials in a block.", "N")] = None,
    accuracy: Annotated[float | None, option("The share correct that passes a block.", "P")] = None,
    streak: Annotated[int | None, option("Passing blocks in a row; by default 1.", "N")] = None,
    cap: Annotated[
        int | None, option("The most trials allowed; by default the longest log.", "N")
    ] = None,
    dry_run: Annotated[
        bool, switch("--dry-run", "Say what would happen, and write nothing.")
    ] = False,
) -> None:
    """Bring in trials that other software saved. With no flags, it asks what the columns mean."""
    from ..study.importing.importer import import_files
    from ..study.importing.mapping import COMMA_LISTS
    from ..study.storage.folder import Study, has_study
    from .importing.conversation import converse, has_questions
    from .importing.summary import details, print_warnings, trials_added

    flags = {name: value for name, value in call.params.items() if name not in ("folder", "files")}
    flags |= {name: split_names(flags[name]) for name in COMMA_LISTS} | {"depends": depends or ()}
    has_roles = any(flags[name] for name in ("participant", "label", "response"))
    study = Study(folder) if has_study(folder) else None
    if study and study.design.runnable and not has_roles:
        from ..experiment.frontends.web.jatos_results import import_results

        account = import_results(study, files, dry_run=dry_run)
    elif not (study and study.design.runnable) and has_questions(folder, flags):
        if (agreed := converse(folder, files, flags)) is None:
            print("Nothing was written.")
        else:
            print(f"Added {trials_added(import_files(folder, files, **agreed))} to {folder}.")
            print("The answers are saved there, so later files need no questions.")
        return
    else:
        account = import_files(folder, files, **flags)
    print_warnings(account)
    added = trials_added(account)
    outcome = (
        f"Would add {added}. Nothing was written." if dry_run else f"Added {added} to {folder}."
    )
    print(*account.files, outcome, *details(account), sep="\n")


@commands.command()
def export(
    folder: StudyFolder,
    target: Annotated[
        Path, typer.Argument(metavar="OUT", help="A new folder; for long or jatos, a new file.")
    ],
    format: Annotated[
        str, option("psych-ds (the default), bids, long or jatos.", "FORMAT")
    ] = "psych-ds",
    key: Annotated[
        Path | None, option("Save the link from old IDs to new ones here.", "FILE")
    ] = None,
    free_text: Annotated[
        bool, switch("--free-text", "Keep what people wrote in questionnaires.")
    ] = False,
    keep: Annotated[
        Several, option("Keep carried columns that could single someone out.", "COL,...")
    ] = None,
    places: Annotated[int | None, option("For jatos: sessions to plan; 100.", "N")] = None,
    states: Annotated[
        Text, option("For bids: add this model's inner quantities, at each person's fit.", "M")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Make an anonymous copy to share, or an archive that runs the study on JATOS."""
    from ..analysis.commands.export import export

    path = export(
        folder,
        target,
        format=format,
        key=key,
        jobs=jobs,
        free_text=free_text,
        keep=split_names(keep),
        places=places,
        states=states,
    )
    print(f"Exported to {path}")
