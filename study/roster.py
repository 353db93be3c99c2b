"""Who is in a study, and who enters its analysis."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .design import ExclusionRules
from .design_changes import change_notices
from .errors import SortalError, listed
from .exclusions import Exclusion, all_exclusions, exclusion_of
from .folder import Study
from .locks import refuse_if_running
from .record import SessionRecord, Slot
from .session import Session


@dataclass(frozen=True)
class Roster:
    sessions: list[Session]
    excluded: list[tuple[Session, Exclusion]]
    withdrawn: list[Slot]
    notices: list[str]

    @cached_property
    def runs(self) -> list[Session]:
        return [run for session in self.sessions for run in session.runs()]

    def cap(self, run: Session, phase: str) -> int:
        """The most trials allowed in a phase. For imported data, by default the longest log's."""
        return run.design.phase(phase).max_trials or self._longest[phase]

    @cached_property
    def _longest(self) -> Counter[str]:
        longest: Counter[str] = Counter()
        for run in [*self.runs, *(run for session, _ in self.excluded for run in session.runs())]:
            longest |= Counter(trial.phase for trial in run.trials)
        return longest

    @property
    def warnings(self) -> list[str]:
        return ["These participants are SIMULATED."] * self.simulated + self.notices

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
    withdrawn = [exclusion.slot for exclusion in all_exclusions(study) if exclusion.withdrawn]
    return Roster(sessions, excluded, withdrawn, notices)


def _readable_part(study: Study, path: Path, record: SessionRecord) -> Session:
    # A damaged log is one reason to exclude someone, and must not then block the study.
    try:
        return study.read_session(path, record)
    except SortalError:
        return Session(path, record, record.design)


def roster_to_analyse(study: Study) -> Roster:
    """The roster after the design's exclusion rules, which no file records."""
    roster = read_roster(study)
    kept, excluded = [], list(roster.excluded)
    for session in roster.sessions:
        if reason := broken_rule(session, study.design.exclude):
            excluded.append(
                (session, Exclusion(reason=reason, recorded="", slot=session.record.slot))
            )
        else:
            kept.append(session)
    if not any(session.trials for session in kept):
        if excluded:
            raise SortalError(
                f"Everyone with trials in {study.root} is excluded "
                f"({listed({each.reason: 0 for _, each in excluded}, 3)}). Relax [exclude] in "
                "study.toml, or undo an exclusion."
            )
        raise SortalError(
            f"{study.root} has no trials yet. Add participants with `sortal run`, "
            "`sortal import` or `sortal simulate`."
        )
    return replace(roster, sessions=kept, excluded=excluded)


def broken_rule(session: Session, rules: ExclusionRules) -> str | None:
    if rules.unfinished and not session.finished:
        return "Rule: did not finish"
    accuracy, median_rt = session.accuracy(), session.median_rt
    if rules.min_accuracy and accuracy is not None and accuracy < rules.min_accuracy:
        return f"Rule: accuracy below {rules.min_accuracy:g}"
    if rules.max_misses is not None and session.n_misses > rules.max_misses * len(session.trials):
        return f"Rule: missed more than {rules.max_misses:g} of the trials"
    if rules.min_median_rt and median_rt is not None and median_rt < rules.min_median_rt:
        return f"Rule: median response time below {rules.min_median_rt:g} s"
    return None


def session_state(study: Study, session: Session) -> str:
    """'done', 'running' or 'interrupted'."""
    if session.finished:
        return "done"
    try:
        refuse_if_running(study, session.participant)
    except SortalError:
        return "running"
    return "interrupted"
