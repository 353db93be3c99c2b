"""Duplicates of a session's files, as sync clients leave them, and what to do with each."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import SortalError, counted
from ..trial import Response, Trial
from .folder import Study
from .log import read_log
from .ownership import Contents, contents_of
from .record import SessionRecord


@dataclass(frozen=True)
class Copy:
    """A duplicate file. It `is_disputed` if it holds trials that the session's log lacks."""

    participant: str
    explanation: str
    is_disputed: bool = False


def copies_in(study: Study, records: Mapping[Path, SessionRecord]) -> list[Copy]:
    sessions = {record.participant: (log, record) for log, record in records.items()}
    in_use = {path for log in records for path in (log, log.with_suffix(".json"))}
    copies = []
    for path in sorted(study.data_folder.glob("[!.]*")):
        contents = contents_of(path) if path not in in_use and path.is_file() else Contents("other")
        if (owner := contents.owner) is None:
            continue
        if study.has_withdrawn(owner):
            copies.append(Copy(owner, left_by_a_withdrawal(path)))
        elif owner in sessions and contents.kind == "log":
            copies.append(_compared(study, path, *sessions[owner]))
        elif owner in sessions and not path.with_suffix(".csv").exists():
            advice = "It holds no trials, and is not used: move it out of the folder."
            copies.append(Copy(owner, f"{path} is a second record of '{owner}'. {advice}"))
    return copies


def left_by_a_withdrawal(path: Path) -> str:
    return (
        "Files of someone who withdrew are in the data folder. They are not analysed. To delete "
        f"them, run `sortal withdraw` again for the ID in {path.name}."
    )


def _compared(study: Study, copy: Path, log: Path, record: SessionRecord) -> Copy:
    design = record.design if record.design.runnable else study.design

    def rows_of(path: Path) -> list[tuple[Trial, Response]] | None:
        try:
            return list(zip(*read_log(path, record, design), strict=True))
        except SortalError:
            return None

    copied, logged = rows_of(copy), rows_of(log) or []
    who = record.participant
    subject = f"{copy} is a second log of '{who}'"
    files = "it and its .json" if copy.with_suffix(".json").exists() else "it"
    if copied is None:
        return Copy(
            who,
            f"{subject}, but edited or of another session. It is not used. Compare it with "
            f"{log.name}, then move {files} out of the folder.",
        )
    if copied == logged[: len(copied)]:
        return Copy(
            who,
            f"{subject}. {log.name} has all of its {counted(len(copied), 'trial')}, so it is not "
            f"used: move {files} out of the folder.",
        )
    swap = f"move {log.name} out of the folder, and give the copy that name"
    if copy.with_suffix(".json").exists():
        swap += "; do the same with their .json files"
    if logged == copied[: len(logged)]:
        advice = (
            f"It has {counted(len(copied), 'trial')}, and {log.name} only the first {len(logged)}"
        )
        return Copy(who, f"{subject}. {advice}. To keep them all, {swap}.", is_disputed=True)
    first = next(
        row for row, pair in enumerate(zip(logged, copied, strict=False), 1) if pair[0] != pair[1]
    )
    return Copy(
        who,
        f"{subject}. From trial {first} on it differs from {log.name}, as when two computers run "
        f"one ID. It has {counted(len(copied), 'trial')}, and the other {len(logged)}. To keep the "
        f"other, move {files} out of the folder. To keep the copy, {swap}.",
        is_disputed=True,
    )
