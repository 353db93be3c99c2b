"""Who is in a study, and who enters its analysis."""

from dataclasses import dataclass
from pathlib import Path

from .design_changes import change_notices
from .errors import SortalError
from .exclusions import Exclusion, all_exclusions, exclusion_of
from .folder import Study
from .locks import refuse_if_running
from .record import SessionRecord
from .session import Session


@dataclass(frozen=True)
class Roster:
    sessions: list[Session]
    excluded: list[tuple[Session, Exclusion]]
    n_withdrawn: int
    notices: list[str]

    @property
    def simulated(self) -> bool:
        return any(session.record.source == "simulated" for session in self.sessions)


def read_roster(study: Study) -> Roster:
    records = study.records()
    study.check_can_hold(list(records.values()))
    sessions, excluded = [], []
    notices = change_notices(records.values(), study.design)
    for path, record in records.items():
        exclusion = exclusion_of(study, record.participant)
        if exclusion is None:
            sessions.append(study.read_session(path, record))
        elif exclusion.withdrawn:
            notices.append(
                "The files of someone who withdrew are back in the data folder. They are not "
                f"analysed; delete {path.stem}.* or run `sortal withdraw` again."
            )
        else:
            excluded.append((_readable_part(study, path, record), exclusion))
    n_withdrawn = sum(exclusion.withdrawn for exclusion in all_exclusions(study))
    return Roster(sessions, excluded, n_withdrawn, notices)


def _readable_part(study: Study, path: Path, record: SessionRecord) -> Session:
    # A damaged log is one reason to exclude someone, and must not then block the study.
    try:
        return study.read_session(path, record)
    except SortalError:
        return Session(path, record, record.design)


def roster_to_analyse(study: Study) -> Roster:
    roster = read_roster(study)
    if not any(session.trials for session in roster.sessions):
        but = ", except those of excluded people" if roster.excluded else ""
        raise SortalError(
            f"{study.root} has no trials yet{but}. Add participants with `sortal run`, "
            "`sortal import` or `sortal simulate`."
        )
    return roster


def session_state(study: Study, session: Session) -> str:
    """'done', 'running' or 'interrupted'."""
    if session.finished:
        return "done"
    try:
        refuse_if_running(study, session.participant)
    except SortalError:
        return "running"
    return "interrupted"
