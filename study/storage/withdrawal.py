"""Deleting a person's data, wherever in the study it lies, and saying what is left.

Unlike other commands it does as much as it can: a file that is held open must not shield the rest.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..design.reading import load_design
from ..errors import SortalError, listed
from ..files import write_atomically
from ..tables.reader import Reading, read_table
from .exclusions import Exclusion
from .folder import Study
from .levels import drop_levels_of
from .locks import LOCKS, holding_session
from .naming import exclusion_path, file_stems
from .ownership import Contents, contents_of
from .record import SessionRecord, Slot, now, read_stored
from .recruits import Recruits, holding_recruits, recruits_path
from .transaction import PENDING, locking


@dataclass
class Traces:
    """The files with a person's data. `shared` ones hold other people's too, or may be theirs."""

    personal: list[Path] = field(default_factory=list)
    results: list[Path] = field(default_factory=list)
    shared: list[Path] = field(default_factory=list)


def find_traces(study: Study, participant: str) -> Traces:
    """Find every file with a person's data. Raises for an ID that the study never had."""
    traces, stems = Traces(), file_stems(participant)
    sources = _imported_from(study, participant)
    # A spreadsheet drops leading zeros.
    bare = participant.lstrip("0") if participant.isdigit() else participant
    is_free = not any(study.data_folder.glob(f"{file_stems(bare or '0')[0]}.json"))
    spellings = {participant, bare} if is_free else {participant}
    for path, is_elsewhere in _files_of(study):
        if path == recruits_path(study.root):
            continue
        if _is_derived(study, path):
            traces.results.append(path)
            continue
        try:
            contents = contents_of(path)
        except OSError:  # held by another program, so only its name can tell
            contents = Contents("other")
        has_their_name = path.parent == study.data_folder and path.name.startswith(tuple(stems))
        if (contents.owner == participant and not is_elsewhere) or (
            has_their_name and contents.people <= spellings
        ):
            traces.personal.append(path)
        elif contents.people & spellings or (path.name in sources and contents.owner is None):
            traces.shared.append(path)
    if not traces.personal and not study.has_withdrawn(participant):
        study.require(participant)
    return traces


def _files_of(study: Study) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it is in another study, whose IDs may be other people's."""
    tops = [study.root, study.data_folder, study.results_folder]  # these two may be links
    if not study.pilot:
        # Version 0.1.0 drafted a first import beside the study.
        drafts = study.folder.resolve().parent.glob(".draft-*")
        tops += [draft for draft in drafts if _is_draft_of(study, draft)]
    for top in tops:
        other_studies: list[Path] = []
        for name, folders, files in os.walk(top):
            folder = Path(name)
            apart = (study.root / LOCKS, study.folder / "pilot", *tops)
            folders[:] = sorted(child for child in folders if folder / child not in apart)
            if "study.toml" in files and folder != top and not folder.name.startswith(".draft-"):
                other_studies.append(folder)
            is_elsewhere = any(map(folder.is_relative_to, other_studies))
            yield from ((folder / file, is_elsewhere) for file in sorted(files))


def _is_draft_of(study: Study, draft: Path) -> bool:
    try:
        return load_design(draft / "study.toml").name == study.design.name
    except (SortalError, OSError):
        return False


def _is_derived(study: Study, path: Path) -> bool:
    """Whether a file is a result or an unfinished export, which may reflect anyone's data."""
    if not path.is_relative_to(study.root):
        return False
    *folders, _ = path.relative_to(study.root).parts
    if any(name.endswith(PENDING) for name in folders):
        return True
    if not folders or not folders[0].startswith("results"):
        return False
    top = study.root / folders[0]
    return top == study.results_folder or (top / "fits.csv").exists()  # a copy of the folder


def _imported_from(study: Study, participant: str) -> list[Any]:
    with suppress(SortalError, OSError):
        if found := study.find(participant):
            files = found[1].origin.get("files")
            return files if isinstance(files, list) else []
    return []


def withdraw(study: Study, participant: str) -> None:
    """Delete a person's files, and all results, since any of them may reflect those."""
    with holding_session(study.root, participant), locking(study.folder):
        traces = find_traces(study, participant)
        left = [f"{path} (it may hold other people's data too)" for path in traces.shared]
        try:
            _record_withdrawal(study, participant, traces.personal)
        except OSError as error:
            raise SortalError(
                f"The withdrawal could not be recorded in {error.filename} ({error.strerror}), so "
                "nothing was deleted. Check the permissions and free space, and run this again."
            ) from None
        drop_levels_of(study, participant)
        left += _unlink_from_recruiter(study, participant)
        # The session's own files go last: while they remain, `status` says to run this again.
        personal = sorted(
            traces.personal, key=lambda path: (path.parent == study.data_folder, path.suffix)
        )
        for path in (*traces.results, *personal):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                left.append(f"{path} ({error.strerror})")
        _remove_emptied_folders(study, traces.results)
    if left:
        raise SortalError(
            f"Participant '{participant}' is withdrawn, and is no longer analysed, but some data "
            f"is left in: {listed(left, 20)}. Close any of these that is open in another program, "
            "such as Excel. From a file with other people's data, remove this person's rows "
            "yourself. Then run this again."
        )


def finish_online_withdrawals(study: Study) -> None:
    """Complete any that left files. Which one a recruiter's ID stands for is no longer known."""
    for participant in Recruits(study).withdrawn_participants():
        traces = find_traces(study, participant)
        if traces.personal or traces.shared:
            withdraw(study, participant)


def _unlink_from_recruiter(study: Study, participant: str) -> list[str]:
    """Remove the link to the recruiter's ID. If that fails, returns a note for the user."""
    path = recruits_path(study.root)
    try:
        if path.exists():
            with holding_recruits(study.root):
                Recruits(study).forget(participant)
    except (OSError, SortalError):
        return [f"{path} (it links the ID to the recruiter's)"]
    return []


def _record_withdrawal(study: Study, participant: str, files: Sequence[Path]) -> None:
    if not study.has_withdrawn(participant):
        withdrawal = Exclusion(withdrawn=True, recorded=now(), slot=_slot_in(study, files))
        path = exclusion_path(study.root, participant, withdrawn=True)
        write_atomically(path, withdrawal.as_json())


def _slot_in(study: Study, files: Sequence[Path]) -> Slot:
    """The person's slot, from a readable record or else from the condition in a log."""
    files = sorted(files, key=lambda path: (path.parent != study.data_folder, len(path.name)))
    for path in files:
        with suppress(SortalError, OSError):
            return read_stored(path, SessionRecord).slot
    for path in files:
        with suppress(SortalError, OSError, IndexError):
            log = read_table(path, Reading(wanted=("participant", "trial")))
            return Slot(condition={factor: log.text(factor)[0] for factor in study.design.between})
    return Slot(condition={})


def _remove_emptied_folders(study: Study, files: Sequence[Path]) -> None:
    folders = {parent for path in files for parent in path.parents if study.root in parent.parents}
    for folder in sorted({*folders, study.results_folder}, reverse=True):
        with suppress(OSError):
            folder.rmdir()
