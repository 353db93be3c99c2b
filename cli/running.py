"""Commands that set a study up and run its sessions."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from .options import Jobs, Participant, Pilot, Screen, StudyFolder, Windowed, option, switch

commands = typer.Typer()

ParticipantArgument = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="The same as --participant.")
]


@commands.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="DIR")], jobs: Jobs = None) -> None:
    """Simulate, fit and report both tasks."""
    from ..analysis.commands.demo import demo

    for path in demo(folder, jobs=jobs):
        print(f"Report (simulated data): {path}")
        print(f"Its appendix: {path.with_name('appendix.html')}")


@commands.command()
def new(
    template: Annotated[
        str | None, typer.Argument(metavar="[TEMPLATE]", help="Leave it out to list them.")
    ] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A new folder.")] = None,
) -> None:
    """Start a study from a template."""
    from ..study.errors import SortalError
    from ..study.storage.creation import TEMPLATES, new_study

    if template is None:
        lines = (f"  {name:<14}{about}" for name, about in TEMPLATES.items())
        print("Start a study with `sortal new TEMPLATE DIR`. The templates:", *lines, sep="\n")
        return
    if folder is None:
        name = template if template in TEMPLATES else "TEMPLATE"
        raise SortalError(f"Name a template and a folder, as in `sortal new {name} mystudy`.")
    print(
        f"Wrote {new_study(template, folder) / 'study.toml'}. Edit it, then check it with `sortal "
        "preview`."
    )


@commands.command()
def preview(
    folder: StudyFolder,
    models: Annotated[
        list[str] | None, option("Show what this model predicts. Repeatable.", "M", "--model")
    ] = None,
) -> None:
    """Show a session's screens, stimuli and length, and draft a pre-registration."""
    from ..analysis.commands.preview import PREREGISTRATION, preview

    summary = preview(folder, models or ())
    for warning in summary.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    print(f"{summary.length}\nPreview: {summary.path}")
    print(f"Pre-registration draft: {summary.path.with_name(PREREGISTRATION)}")


@commands.command()
def doctor(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Check for this study.")
    ] = None,
    windowed: Windowed = False,
    screen: Screen = None,
) -> None:
    """Check the display, keyboard, fonts and disk."""
    from ..experiment.frontends.psychopy.doctor import examine

    failed = False
    for finding in examine(folder, windowed=windowed, screen=screen):
        print(f"{finding.verdict:<8} {finding.subject}: {finding.detail}", flush=True)
        failed |= finding.verdict == "failed"
    raise typer.Exit(2 if failed else 0)


@commands.command()
def run(
    folder: StudyFolder,
    participant: Annotated[str | None, option("The ID. Without one, a dialog asks.", "ID")] = None,
    windowed: Windowed = False,
    pilot: Annotated[bool, switch("--pilot", "Keep this session apart from the data.")] = False,
    resume: Annotated[
        bool, switch("--resume", "Go on with an unfinished session, or its next visit.")
    ] = False,
    group: Annotated[
        list[str] | None, option("A group that the person brings, such as older.", "LEVEL")
    ] = None,
    early: Annotated[bool, switch("--early", "Start a visit before it is due.")] = False,
    station: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            envvar="SORTAL_STATION",
            help="This computer's name, if it has its own copy of the study.",
        ),
    ] = "",
    screen: Screen = None,
) -> None:
    """Run one participant's session."""
    from ..experiment.frontends.psychopy.run import choose_sitting, run_session

    sitting = choose_sitting(
        folder,
        participant,
        pilot=pilot,
        resume=resume,
        station=station,
        groups=group or (),
        early=early,
    )
    if sitting is None:
        print("Cancelled. Nothing was recorded.")
        return
    outcome = run_session(sitting, windowed=windowed, screen=screen)
    if outcome is None:
        print("Consent was not given. Nothing was recorded, and the ID is still free.")
        return
    saved = f"{outcome.n_trials} trials of participant {sitting.participant} are saved"
    if outcome.n_trials is None:
        saved = "The log cannot be read now: see `sortal status` for what is saved"
    if outcome.stop_cause:
        print(
            f"The session stopped: {outcome.stop_cause}. {saved}. To go on, run it again with "
            "--resume.",
            file=sys.stderr,
        )
        raise typer.Exit(1)
    if visit := outcome.next_visit:
        print(f"Visit {visit - 1} is over. {saved}. For visit {visit}, run it again with --resume.")
    else:
        print(f"Complete. {saved} in {sitting.study.data_folder}.")


@commands.command()
def status(
    folder: StudyFolder,
    pilot: Pilot = False,
    conditions: Annotated[bool, switch("--conditions", "Show each person's condition.")] = False,
) -> None:
    """Show who is done, and how full the cells are."""
    from ..analysis.commands.status import status
    from ..analysis.reporting.formats import plain_table
    from ..study.storage.folder import Study

    summary = status(Study(folder, pilot=pilot))
    people = summary.people if conditions else summary.people.drop(columns="condition")
    listing = (
        plain_table(people.loc[:, (people != "").any()]) if len(people) else "No participants yet."
    )
    print(listing, plain_table(summary.cells), *summary.notes, sep="\n\n")


@commands.command()
def serve(
    folder: StudyFolder,
    port: Annotated[int, option("8000 by default; 0 takes any that is free.", "N")] = 8000,
    host: Annotated[str, option("By default only this computer.", "HOST")] = "127.0.0.1",
    pilot: Pilot = False,
    link: Annotated[
        str | None, option("Only print a link for someone who has changed browser.", "ID")
    ] = None,
) -> None:
    """Run the study in participants' browsers."""
    from ..experiment.frontends.web import serving
    from ..study.storage.folder import Study

    study = Study(folder, pilot=pilot)
    if link:
        print("Add this to the study's address, and send it to them alone:")
        print(serving.new_link(study, link))
        return

    def announce(address: str) -> None:
        print(f"A session starts at {address}", "Press Ctrl-C to stop.", sep="\n", flush=True)

    with suppress(KeyboardInterrupt):
        serving.serve(study, host, port, announce)


def _typed_id(who: str | None, participant: str | None) -> str:
    from ..study.errors import SortalError
    from ..study.storage.naming import checked_id

    if (who is None) == (participant is None):
        raise SortalError("Name one participant, with --participant ID.")
    return checked_id(who or participant or "")


@commands.command()
def exclude(
    folder: StudyFolder,
    who: ParticipantArgument = None,
    participant: Participant = None,
    reason: Annotated[str, option("Why; it appears in the report.", "TEXT")] = "",
    undo: Annotated[bool, switch("--undo", "Take the exclusion back.")] = False,
    pilot: Pilot = False,
) -> None:
    """Leave someone out of the analysis; delete nothing."""
    from ..study.storage import exclusions
    from ..study.storage.folder import Study
    from ..study.storage.freshness import out_of_date
    from ..study.storage.recruits import Recruits

    study = Study(folder, pilot=pilot)
    name = Recruits(study).participant_named(_typed_id(who, participant))
    if undo:
        exclusions.undo_exclusion(study, name)
        print(f"Participant {name} is included again.")
    else:
        exclusions.exclude(study, name, reason)
        print(
            f"Participant {name} is excluded. Their files are kept, and the next new participant "
            "takes their place."
        )
    if notice := out_of_date(study):
        print(notice)


@commands.command()
def withdraw(
    folder: StudyFolder,
    who: ParticipantArgument = None,
    participant: Participant = None,
    yes: Annotated[bool, switch("--yes", "Do not ask first.")] = False,
    pilot: Pilot = False,
) -> None:
    """Delete someone's data, and all results, for good."""
    from ..study.errors import listed
    from ..study.storage import withdrawal
    from ..study.storage.folder import Study
    from ..study.storage.recruits import AlreadyWithdrawn, Recruits

    study = Study(folder, pilot=pilot)
    try:
        name = Recruits(study).participant_named(_typed_id(who, participant))
    except AlreadyWithdrawn as withdrawn:
        withdrawal.finish_online_withdrawals(study)
        print(withdrawn)
        return
    files = withdrawal.find_traces(study, name).personal
    if not yes:
        typer.confirm(
            f"Delete participant {name}'s data for good ({listed(files) or 'no file is left'}), "
            f"and all results ({study.results_folder})?",
            abort=True,
            err=True,
        )
    withdrawal.withdraw(study, name)
    print(
        f"Participant {name}'s data is deleted. So are all results, which `sortal report` "
        "rebuilds. Delete any copies too: backups, exports, other "
        "stations, imported files, and a sync service's deleted files and earlier versions."
    )
