from collections import Counter
from dataclasses import dataclass

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.values import condition_name
from ....study.storage.record import FAILED_QUIZ
from ....study.storage.session import Session
from ....study.tables.table import free_name, free_names
from ...data.scores import rows_by_condition
from .. import criterion
from ..base import Analysis

_MOST_PHASES = 3  # in the table of means


@dataclass(frozen=True)
class Participants:
    noun: str  # what one of them is called
    notices: list[str]
    flow: pd.DataFrame
    exclusions: pd.DataFrame
    means: pd.DataFrame  # of the main measures, by condition
    n_at_visits: list[int]
    late_frames: list[int]  # on each trial that was timed
    n_unfinished: int
    n_resumed: int
    hours_between_visits: "pd.Series[float]"  # an export has no dates, and so none of these


def compute(analysis: Analysis) -> Participants:
    dataset = analysis.dataset
    sessions = [session for session in analysis.dataset.sessions if session.trials]
    kind = (
        "simulated "
        if dataset.simulated
        else "pilot " * (dataset.sessions[0].record.source == "pilot")
    )
    frames = (response.late_frames for session in sessions for response in session.responses)
    gaps = [gap for session in sessions for gap in session.record.hours_between_visits]
    return Participants(
        noun=f"{kind}participant",
        notices=dataset.notices,
        flow=_flow(dataset),
        exclusions=pd.DataFrame(
            {"participant": session.participant, "reason": reason}
            for session, reason in dataset.excluded
        ),
        means=_means(analysis),
        n_at_visits=[
            sum(any(trial.phase == phase.name for trial in session.trials) for session in sessions)
            for phase in dataset.design.phases
            if phase.new_visit
        ],
        late_frames=[count for count in frames if count is not None],
        n_unfinished=sum(not dataset.finished(session) for session in sessions),
        n_resumed=sum(bool(session.record.interruptions) for session in sessions),
        hours_between_visits=pd.Series(gaps, dtype=float),
    )


def _means(analysis: Analysis) -> pd.DataFrame:
    """Each condition's people, and the mean and SD of each measure over them."""
    trials, measures = analysis.trials, {}
    scored = trials.frame["phase"][trials.accuracy.notna()].unique()
    for phase in scored[-_MOST_PHASES:]:
        measures[f"Accuracy in {phase}"] = trials.scores(
            trials.accuracy, trials.among([phase])
        ).values
    for table in list(analysis.measured(criterion.measure).values())[:1]:
        measures["Trials to criterion"] = table["ttc"].astype(float)
    for phase in trials.frame["phase"][trials.rt.notna()].unique()[:1]:
        measures[f"Response time in {phase} (s)"] = trials.scores(
            trials.rt, trials.among([phase]), is_time=True
        ).values
    people = pd.DataFrame(measures, analysis.analysed).dropna(axis=1, how="all")
    title = free_name(", ".join(analysis.dataset.design.factors) or "condition", ["n"])
    return pd.DataFrame(
        {title: name, "n": len(rows)}
        | {
            f"{measure}{suffix}": rows[measure].agg(how)
            for measure in rows
            for suffix, how in (("", "mean"), (" SD", "std"))
        }
        for name, rows in rows_by_condition(analysis.dataset, people).items()
    )


def _fate(session: Session) -> str:
    if session.trials:
        return "analysed"
    return "failed the quiz" if session.record.stop_cause == FAILED_QUIZ else "did no trial"


def _flow(dataset: Dataset) -> pd.DataFrame:
    """A row for each stage, from enrolled to analysed, and a column for each condition."""
    fates = [(session.condition, _fate(session)) for session in dataset.sessions]
    fates += [(session.condition, f"excluded: {reason}") for session, reason in dataset.excluded]
    fates += [(slot.condition, "withdrew") for slot in dataset.withdrawn]
    counts = Counter(
        (condition_name(condition), stage)
        for condition, fate in fates
        for stage in ("enrolled", fate)
    )
    order = {condition_name(group): place for place, group in enumerate(dataset.design.groups)}
    conditions = sorted({name for name, _ in counts}, key=lambda name: (order.get(name, 0), name))
    titles = free_names(["stage", "total"], conditions, "participant_flow")
    return pd.DataFrame(
        {"stage": stage}
        | {titles[name]: counts[name, stage] for name in conditions}
        | {"total": sum(counts[name, stage] for name in conditions)}
        for stage in ["enrolled", *sorted({fate for _, fate in fates} - {"analysed"}), "analysed"]
    )
