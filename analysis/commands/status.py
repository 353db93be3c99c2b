"""`sortal status`: who is done, interrupted or excluded, and how full the cells are."""

from dataclasses import dataclass

import pandas as pd

from ...study.design.schema import condition_name
from ...study.storage.folder import Study
from ...study.storage.roster import broken_rule, read_roster, session_state


@dataclass(frozen=True)
class Status:
    people: pd.DataFrame
    cells: pd.DataFrame
    notes: list[str]


def status(study: Study) -> Status:
    roster = read_roster(study)
    entries = []
    for session in roster.sessions:
        state = session_state(study, roster, session)
        rule = broken_rule(roster, session, study.design.exclude)
        entries.append(
            (session, state, f"Not analysed. {rule}" if rule and state != "running" else "")
        )
    entries += [(session, "excluded", exclusion.reason) for session, exclusion in roster.excluded]
    people = pd.DataFrame(
        [
            [
                session.participant,
                state,
                len(session.trials),
                session.record.slot.station,
                reason or session.record.stop_cause,
                condition_name(session.condition),
            ]
            for session, state, reason in entries
        ],
        columns=["participant", "state", "trials", "station", "note", "condition"],
    )
    design = study.design
    names = dict.fromkeys(
        condition_name({factor: each[factor] for factor in design.between})
        for each in design.conditions
    )
    counts = people.value_counts(["condition", "state"]).to_dict()
    cells = pd.DataFrame(
        {"condition": name}
        | {
            state: counts.get((name, state), 0)
            for state in ("done", "running", "interrupted", "excluded")
        }
        for name in names
    )
    notes = [f"{len(roster.withdrawn)} withdrew, and their data was removed."] * bool(
        roster.withdrawn
    )
    if not study.pilot and (pilots := Study(study.folder, pilot=True).records()):
        notes.append(f"Pilot sessions, kept apart: {len(pilots)}. See them with --pilot.")
    return Status(people, cells, notes + roster.warnings)
