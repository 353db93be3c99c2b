"""JATOS's results, taken back as full sessions. A line may have arrived twice, or never."""

import io
import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, ValidationError

from ....study.design.online import ID_PATTERN
from ....study.errors import SortalError, counted, listed
from ....study.files import MOST_BYTES, decode, read_bytes
from ....study.importing.account import Account
from ....study.importing.sources import find_sources
from ....study.storage.description import describe_data
from ....study.storage.folder import Study
from ....study.storage.locks import holding_server
from ....study.storage.log import files_of_session
from ....study.storage.record import read_stored
from ....study.storage.recruits import ONLINE_FOLDER, Recruits
from ....study.storage.session import Session
from ....study.storage.transaction import changing
from ....study.trial import is_correct
from ...pages import agreement
from .entries import Entry, Post, Refusal, Sitting
from .entry_log import Line, Ticket, as_lines, entries_path, read_lines, read_ticket
from .jatos_archive import Places, places_path
from .replay import Replay

_MARK = re.compile(r'"sortal"\s*:')


class Result(Post):
    sortal: Literal[1]
    export: Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
    place: Annotated[int, Field(ge=0)]
    run: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    id: Annotated[str, Field(max_length=100)]
    enrolled: AwareDatetime | None = None  # and so consented, if the design asks for that


@dataclass
class Run:
    """One browser's session. `entries` are by their number."""

    about: Result
    entries: dict[int, Entry] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def import_results(study: Study, files: Sequence[Path], *, dry_run: bool = False) -> Account:
    skipped, warnings = Counter[str](), list[str]()
    paths = find_sources(files, study.folder).paths
    runs = _runs_in(paths, skipped, warnings)
    if not runs:
        raise SortalError(
            f"{study.folder} is a study that sortal runs itself, and {listed(paths, 3)} holds no "
            "results of its JATOS archive that can be read. Give JATOS's own export, unedited, or "
            "import other programs' files into a new folder."
        )
    # A server remembers the recruits, and would not know of these.
    with holding_server(study.root), changing(study.folder) as transaction:
        stored = list(study.records().values())
        study.check_can_hold(stored, adding="human")
        importer = _Importer(study, skipped, warnings)
        sessions = list(filter(None, map(importer.session_of, runs)))
        if sessions and not dry_run:
            designs = [record.design for record in (*stored, *(new.record for new in sessions))]
            describe_data(transaction, study.root, [*designs, study.design])
            for path, content in (importer.files | importer.recruits.as_file()).items():
                transaction.write(path, content, sync=True)
    pairs = [pair for new in sessions for pair in zip(new.trials, new.responses, strict=True)]
    scores = [is_correct(*pair) for pair in pairs if pair[0].answer and not pair[0].role]
    return Account(
        files=[f"{listed(paths, 3)}: {counted(len(runs), 'session')}"],
        added=[new.participant for new in sessions],
        n_trials=len(pairs),
        n_without_feedback=sum(not trial.taught for trial, _ in pairs),
        accuracy=sum(scores) / len(scores) if scores else None,
        skipped=dict(skipped),
        warnings=warnings,
    )


def _texts_in(path: Path) -> Iterator[tuple[str, str]]:
    """The file's name and text or, of JATOS's zip, those of each data.txt."""
    data = read_bytes(path)
    if not data.startswith(b"PK"):
        yield str(path), decode(data, path)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member for member in archive.infolist() if member.filename.endswith("data.txt")
            ]
            if sum(member.file_size for member in members) > MOST_BYTES:
                raise SortalError(f"{path} unpacks to over 500 MB. Export fewer results at a time.")
            for member in members:
                yield f"{path}, {member.filename}", decode(archive.read(member), path)
    except SortalError:
        raise
    except Exception as error:  # each kind of damage has its own
        raise SortalError(f"{path} is a damaged zip file ({error}). Download it again.") from None


def _runs_in(paths: Sequence[Path], skipped: Counter[str], warnings: list[str]) -> list[Run]:
    runs: dict[str, Run] = {}
    for name, text in itertools.chain.from_iterable(map(_texts_in, paths)):
        if text.strip() and not _MARK.search(text):
            warnings.append(f"{name} holds no results of a sortal archive, and was left out.")
            continue
        # Not splitlines(), which would also cut a typed answer at U+2028.
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                result = Result.model_validate_json(line) if line.strip() else None
            except ValidationError:
                warnings.append(f"{name}, line {number} is damaged, and was left out.")
                continue
            if result:
                _add(runs.setdefault(result.run, Run(result)), result, skipped)
    return list(runs.values())


def _add(run: Run, result: Result, skipped: Counter[str]) -> None:
    for number, entry in enumerate(result.entries, result.first):
        skipped.update(["sent twice"] if number in run.entries else [])
        if run.entries.setdefault(number, entry) != entry:
            run.warnings.append(
                f"has two versions of answer {number + 1}, of which the first is kept"
            )


class _Importer:
    """Turns runs into sessions, and collects the files to write. It writes nothing itself."""

    def __init__(self, study: Study, skipped: Counter[str], warnings: list[str]) -> None:
        self._study, self._skipped, self._warnings = study, skipped, warnings
        self.recruits, self.files = Recruits(study), dict[Path, bytes]()
        self._places: dict[str, Places] = {}
        tickets = map(read_ticket, (study.root / ONLINE_FOLDER).glob("*.jsonl"))
        self._owners = {ticket.token_digest: ticket.participant for ticket in tickets if ticket}

    def session_of(self, run: Run) -> Session | None:
        """None if it adds nothing to the study."""
        study, recruit = self._study, run.about.id
        if not re.fullmatch(ID_PATTERN, recruit):
            self._skipped["without a usable ID"] += len(run.entries)
            return None
        known = self._owners.get(Ticket.of("", run.about.run).token_digest)
        namesake = self.recruits.participant_of(recruit)
        if namesake == "":
            self._skipped["the participant withdrew"] += len(run.entries)
            return None
        replay, lines = self._replayed(run, recruit)
        if known:
            earlier = [line.entry for line in read_lines(entries_path(study, known))[0]]
            if any(old != new.entry for old, new in zip(earlier, lines, strict=False)):
                raise SortalError(
                    f"These results of '{recruit}' contradict those that {known} has. Recorded "
                    "trials are never replaced: check that the file is JATOS's own."
                )
            self._skipped.update(["already in the study"] * min(len(earlier), len(lines)))
        if not lines or (known and len(lines) <= len(earlier)):
            return None
        participant = known or self.recruits.add(recruit)
        if namesake and not known:
            run.warnings.append(
                f"began again in another browser, and is both {namesake} and {participant}"
            )
        self._warnings += [f"'{recruit}' {warning}." for warning in dict.fromkeys(run.warnings)]
        if replay.record.status == "started":
            replay.amend(
                status="interrupted", stop_cause="the results end here", n_trials=len(replay.trials)
            )
        replay.amend(participant=participant, started=lines[0].time)
        if enrolled := run.about.enrolled:
            replay.amend(consent=agreement(replay.record.design, enrolled.isoformat()))
        self.recruits.add_endings(replay.record)
        session, log = replay.session, study.data_folder / f"subject-{participant}_data.csv"
        self.files |= files_of_session(session.record, session.values(), log)
        ticket = Ticket.of(participant, run.about.run)
        self.files[entries_path(study, participant)] = as_lines([ticket, *lines])
        return session

    def _replayed(self, run: Run, recruit: str) -> tuple[Replay, list[Line]]:
        """Replay the entries up to the first that is missing or impossible."""
        path = places_path(self._study, run.about.export)
        if not path.exists():
            raise SortalError(
                f"These results need {path}, which the export wrote. Import them into the study "
                "that was exported, or copy that file here."
            )
        if run.about.export not in self._places:
            self._places[run.about.export] = read_stored(path, Places)
        records = self._places[run.about.export].records
        replay = Replay(path, records[min(run.about.place, len(records) - 1)])
        lines, time = list[Line](), ""
        has_place = run.about.place < len(records)
        cause = "an answer never arrived" if has_place else "its place is unknown"
        while has_place and (entry := run.entries.get(len(lines))):
            time = entry.time.isoformat() if isinstance(entry, Sitting) else time
            try:
                replay.take(entry, time)
            except Refusal as refusal:
                cause = str(refusal)
                break
            lines.append(Line(time=time, entry=entry))
        if n_lost := len(run.entries) - len(lines):
            self._skipped["after a gap or an impossible answer"] += n_lost
            self._warnings.append(
                f"The session of '{recruit}' ends after trial {len(replay.trials)}: {cause}."
            )
        return replay, lines
