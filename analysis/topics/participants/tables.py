from collections import Counter
from dataclasses import dataclass

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.values import condition_name
from ....study.tables.table import free_names
from ..base import Analysis


@dataclass(frozen=True)
class Participants:
    noun: str  # what one of them is called
    notices: list[str]
    flow: pd.DataFrame
    exclusions: pd.DataFrame
    late_frames: list[int]  # on each trial that was timed
    n_unfinished: int
    n_resumed: int
    hours_between_visits: "pd.Series[float]"  # an export has no dates, and so none of these


def compute(analysis: Analysis) -> Participants:
    dataset, sessions = analysis.dataset, analysis.dataset.sessions
    kind = "simulated " if dataset.simulated else "pilot " * (sessions[0].record.source == "pilot")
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
        late_frames=[count for count in frames if count is not None],
        n_unfinished=sum(not dataset.finished(session) for session in sessions),
        n_resumed=sum(bool(session.record.interruptions) for session in sessions),
        hours_between_visits=pd.Series(gaps, dtype=float),
    )


def _flow(dataset: Dataset) -> pd.DataFrame:
    """A row for each stage, from enrolled to analysed, and a column for each condition."""
    fates = [(session.condition, "analysed") for session in dataset.sessions]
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
