"""`sortal status`: who is done, interrupted or excluded, and how full the cells are."""

from dataclasses import dataclass

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.values import condition_name
from ...study.errors import SortalError
from ...study.screening import broken_rule
from ...study.storage.folder import Study
from ...study.storage.freshness import out_of_date
from ...study.storage.loading import read_everyone
from ...study.storage.locks import refuse_if_running
from ...study.storage.session import Session
from ..planning.saved_power import power_notice


@dataclass(frozen=True)
class Status:
    people: pd.DataFrame
    cells: pd.DataFrame
    notes: list[str]


def status(study: Study) -> Status:
    dataset, _ = read_everyone(study)
    entries = []
    for session in dataset.sessions:
        state = _state(study, dataset, session)
        rule = broken_rule(dataset, session)
        entries.append(
            (session, state, f"Not analysed. {rule}" if rule and state != "running" else "")
        )
    entries += [(session, "excluded", reason) for session, reason in dataset.excluded]
    people = pd.DataFrame(
        [
            [
                session.participant,
                state,
                len(session.trials),
                session.record.slot.station,
                reason
                or (_next_visit(session) if state == "waiting" else session.record.stop_cause),
                condition_name(session.condition),
            ]
            for session, state, reason in entries
        ],
        columns=["participant", "state", "trials", "station", "note", "condition"],
    )
    design = study.design
    names = dict.fromkeys(map(condition_name, design.groups))
    waiting = ["waiting"] if any(phase.new_visit for phase in design.phases) else []
    counts = people.value_counts(["condition", "state"]).to_dict()
    cells = pd.DataFrame(
        {"condition": name}
        | {
            state: counts.get((name, state), 0)
            for state in ("done", "running", *waiting, "interrupted", "excluded")
        }
        for name in names
    )
    notes = (
        [f"{len(dataset.withdrawn)} withdrew, and their data was removed."]
        if dataset.withdrawn
        else []
    )
    if not study.pilot and (pilots := Study(study.folder, pilot=True).records()):
        notes.append(f"Pilot sessions, kept apart: {len(pilots)}. See them with --pilot.")
    notes += filter(None, [out_of_date(study), power_notice(study)])
    return Status(people, cells, notes + dataset.warnings)


def _state(study: Study, dataset: Dataset, session: Session) -> str:
    """'done', 'running', 'waiting' for a visit, or 'interrupted'."""
    if dataset.finished(session) and not (session.design.runnable and session.visit_due):
        return "done"
    if session.record.is_online and session.record.status == "started":
        return "running"
    try:
        refuse_if_running(study.root, session.participant)
    except SortalError:
        return "running"
    return "waiting" if session.design.runnable and session.is_between_visits else "interrupted"


def _next_visit(session: Session) -> str:
    last = session.record.last_sitting
    when = f"; last came {last.astimezone():%Y-%m-%d %H:%M}" if last else ""
    return f"Visit {session.visit + 1} is next{when}"
