"""Who is in a study, and who enters its analysis."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..design.changes import change_notices, image_notices
from ..design.criterion import trials_to_criterion
from ..design.schema import Design, ExclusionRules, Phase
from ..errors import SortalError, counted, listed
from .copies import copies_in, left_by_a_withdrawal
from .exclusions import Exclusion, all_exclusions, exclusion_of
from .folder import Study
from .locks import refuse_if_running
from .record import SessionRecord, Slot
from .session import Session
from .transaction import reading


@dataclass(frozen=True)
class Roster:
    sessions: list[Session]
    excluded: list[tuple[Session, Exclusion]]
    withdrawn: list[Slot]
    notices: list[str]
    longest: Counter[str]  # by phase, before the rules of exclusion
    disputes: list[str]

    @cached_property
    def runs(self) -> list[Session]:
        return [run for session in self.sessions for run in session.runs()]

    def cap(self, run: Session, phase: str) -> int:
        """The most trials allowed in a phase. For imported data, by default the longest log's."""
        return run.design.phase(phase).max_trials or self.longest[phase]

    def finished(self, session: Session) -> bool:
        """An imported session is known to be cut short only by a criterion or a cap."""
        if session.design.runnable:
            return session.finished
        runs = session.runs() if session.design.problem else [session]
        return not any(self._stopped_in(run, phase) for run in runs for phase in run.design.phases)

    def _stopped_in(self, run: Session, phase: Phase) -> bool:
        if not (phase.criterion or phase.max_trials):
            return False
        scores, sliding = run.scores(phase.name), run.design.analysis.ttc == "sliding"
        reached = trials_to_criterion(scores, phase, sliding=sliding)
        return not reached and len(scores) < self.cap(run, phase.name)

    def doubts(self, design: Design) -> Iterator[str]:
        """What the analysis of imported data must assume, for want of a cap."""
        if design.runnable:
            return
        if design.exclude.unfinished and not any(
            p.criterion or p.max_trials for p in design.phases
        ):
            yield (
                "The rule `unfinished` excludes nobody, since no phase says when it ends. Give one "
                "max_trials or a criterion in study.toml."
            )
        for phase in (each for each in design.phases if each.criterion and not each.max_trials):
            ends = [
                len(run.scores(phase.name)) for run in self.runs if self._stopped_in(run, phase)
            ]
            if ends:
                length, count = Counter(ends).most_common(1)[0]
                yield (
                    f"With no cap given, it is taken to be the longest log, "
                    f"{counted(self.longest[phase.name], 'trial')}. So {len(ends)} who ended "
                    "sooner without reaching the criterion count as stopped, not as non-learners"
                    + f" ({count} of them at trial {length})" * (count > 1)
                    + ". Set max_trials in study.toml."
                )

    @property
    def warnings(self) -> list[str]:
        return ["These participants are SIMULATED."] * self.simulated + self.notices

    @property
    def simulated(self) -> bool:
        return any(session.record.source == "simulated" for session in self.sessions)


def read_roster(study: Study) -> Roster:
    with reading(study.folder):
        records = study.records()
        study.check_can_hold(list(records.values()))
        copies = copies_in(study, records)
        disputed = {copy.participant: copy.explanation for copy in copies if copy.is_disputed}
        sessions, excluded = [], []
        notices = change_notices(records.values(), study.design) + image_notices(records.values())
        notices += [copy.explanation for copy in copies]
        for path, record in records.items():
            exclusion = exclusion_of(study, record.participant)
            if exclusion and exclusion.withdrawn:
                notices.append(left_by_a_withdrawal(path))
            elif exclusion:
                excluded.append((_readable_part(study, path, record), exclusion))
            elif record.participant in disputed:
                sessions.append(_readable_part(study, path, record))
            else:
                sessions.append(study.read_session(path, record))
        withdrawn = [exclusion.slot for exclusion in all_exclusions(study) if exclusion.withdrawn]
    longest: Counter[str] = Counter()
    for run in (
        run for session in sessions if not session.design.runnable for run in session.runs()
    ):
        longest |= Counter(trial.phase for trial in run.trials)
    disputes = [disputed[each.participant] for each in sessions if each.participant in disputed]
    return Roster(sessions, excluded, withdrawn, notices, longest, disputes)


def _readable_part(study: Study, path: Path, record: SessionRecord) -> Session:
    # A damaged log is one reason to exclude someone, and must not then block the study.
    try:
        return study.read_session(path, record)
    except SortalError:
        return Session(path, record, record.design)


def roster_to_analyse(study: Study) -> Roster:
    """The roster after the design's exclusion rules, which no file records."""
    roster = read_roster(study)
    if roster.disputes:
        raise SortalError(roster.disputes[0])
    kept, excluded = [], list(roster.excluded)
    for session in roster.sessions:
        if reason := broken_rule(roster, session, study.design.exclude):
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
    notices = [*roster.notices, *roster.doubts(study.design)]
    analysed = replace(roster, sessions=kept, excluded=excluded, notices=notices)
    analysed.notices.extend(_untaught(analysed.runs, study.design))
    return analysed


def _untaught(runs: list[Session], design: Design) -> Iterator[str]:
    """A notice of people whose task seems to have had fewer labels than the study has."""
    lacking = []
    for run in runs:
        taught = [trial.label for trial in run.trials if trial.feedback]
        if len(taught) >= 5 * len(design.labels) and len(set(taught)) < len(design.labels):
            lacking.append(run.name)
    if lacking:
        yield (
            f"Some of the labels were never taught to {listed(lacking, 5)}. The models still count "
            "them as choices, and the observers and gcm only guess until they have seen every "
            "label. Put conditions with different labels in separate studies."
        )


def broken_rule(roster: Roster, session: Session, rules: ExclusionRules) -> str | None:
    if rules.unfinished and not roster.finished(session):
        return "Rule: did not finish"
    accuracy, median_rt = session.accuracy(), session.median_rt
    if rules.min_accuracy and accuracy is not None and accuracy < rules.min_accuracy:
        return f"Rule: accuracy below {rules.min_accuracy:g}"
    if rules.max_misses is not None and session.n_misses > rules.max_misses * len(session.trials):
        return f"Rule: missed more than {rules.max_misses:g} of the trials"
    if rules.min_median_rt and median_rt is not None and median_rt < rules.min_median_rt:
        return f"Rule: median response time below {rules.min_median_rt:g} s"
    return None


def session_state(study: Study, roster: Roster, session: Session) -> str:
    """'done', 'running' or 'interrupted'."""
    if roster.finished(session):
        return "done"
    try:
        refuse_if_running(study.root, session.participant)
    except SortalError:
        return "running"
    return "interrupted"
