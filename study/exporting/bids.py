"""A study's trials in the BIDS behavioural format."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..design.logged import reserved_in
from ..design.pages import Question
from ..design.schema import Design
from ..files import write_new
from ..storage.columns import log_columns
from ..storage.record import software_versions
from ..storage.session import Session
from ..tables.table import escaped, free_name, free_names
from .bids_events import EVENT_COLUMNS, events_by_run

# In BIDS, a column called onset or duration makes a file of events. Response times have a set name.
_BIDS_NAMES = {"onset": "stimulus_onset", "rt": "response_time"}


class Regressors(NamedTuple):
    """A model's quantities, which join the trials and the events."""

    descriptions: Mapping[str, str] = {}  # by column
    cells: Mapping[tuple[str, int], Sequence[str]] = {}  # by participant and trial number

    def of(self, participant: str, trial: int) -> Sequence[str]:
        return self.cells.get((participant, trial), [""] * len(self.descriptions))


def _write_tsv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", lineterminator="\n").writerows(
        [cell.replace("\n", " ") or "n/a" for cell in row] for row in rows
    )
    write_new(path, buffer.getvalue())


def _write_json(path: Path, content: Mapping[str, object]) -> None:
    write_new(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_bids(
    design: Design,
    sessions: Sequence[Session],
    questions: Sequence[Question],
    excluded: set[str],
    simulated: bool,
    regressors: Regressors,
    target: Path,
) -> None:
    columns = {
        column.name: column for session in sessions for column in log_columns(session.design)
    }
    standard = {_BIDS_NAMES.get(name, name) for name in columns if name in reserved_in(design)}
    custom = [name for name in columns if name not in reserved_in(design)]
    bids_names = _BIDS_NAMES | free_names({*standard, "TaskName"}, custom, "the BIDS files")
    if "duration" in custom:
        bids_names["duration"] = free_name("item_duration", custom)
    facts = dict.fromkeys(design.between, "A between-subjects factor") | {
        question.name: question.text for question in questions
    }
    names = free_names(["participant_id", "excluded"], facts, "participants.tsv")
    task = re.sub(r"[^A-Za-z0-9]", "", design.name.title()) or "Categories"
    described = {
        bids_names.get(name, name): {"Description": column.description}
        for name, column in columns.items()
    }
    described["response_time"] |= {"Format": "number", "Units": "s"}
    added = free_names([*described, *EVENT_COLUMNS], regressors.descriptions, "the BIDS files")
    modelled = {
        added[name]: {"Description": text} for name, text in regressors.descriptions.items()
    }
    people = [["participant_id", *names.values(), "excluded"]]
    for session in sessions:
        subject = f"sub-{session.participant}"
        cells = {bids_names.get(name, name): values for name, values in session.cells().items()}
        states = {number: regressors.of(session.participant, number) for number in session.numbers}
        rows = zip(zip(*cells.values(), strict=True), states.values(), strict=True)
        _write_tsv(
            target / subject / "beh" / f"{subject}_task-{task}_beh.tsv",
            [[*cells, *modelled], *([*logged, *more] for logged, more in rows)],
        )
        for run, events in events_by_run(session, states).items():
            path = target / subject / "beh" / f"{subject}_task-{task}_run-{run:02}_events.tsv"
            _write_tsv(path, [[*EVENT_COLUMNS, *modelled], *events])
        levels = (
            escaped((session.record.answers | session.condition).get(name, "")) for name in facts
        )
        people.append([subject, *levels, str(int(session.participant in excluded))])
    _write_tsv(target / "participants.tsv", people)
    about_people = {names[name]: {"Description": about} for name, about in facts.items()}
    _write_json(
        target / "participants.json",
        about_people | {"excluded": {"Description": "1 if left out of the analysis"}},
    )
    _write_json(target / f"task-{task}_beh.json", {"TaskName": task, **described, **modelled})
    if any(map(events_by_run, sessions)):
        about_events = {name: {"Description": about} for name, about in EVENT_COLUMNS.items()}
        _write_json(target / f"task-{task}_events.json", about_events | modelled)
    name = ("SIMULATED DATA: " if simulated else "") + design.name
    made_by = [{"Name": "sortal", "Version": software_versions()["sortal"]}]
    _write_json(
        target / "dataset_description.json",
        {"Name": name, "BIDSVersion": "1.10.0", "DatasetType": "raw", "GeneratedBy": made_by},
    )
    about = (
        "Each participant's file has one row for each trial of a category-learning task. "
        f"task-{task}_beh.json describes the columns. Participant IDs were replaced."
    )
    write_new(target / "README", f"{name}\n\n{about}\n")
