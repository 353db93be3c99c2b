"""A study's trials in the BIDS behavioural format."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..design.schema import Design
from ..files import write_new
from ..storage.columns import log_columns
from ..storage.session import Session
from ..tables.table import disarmed
from ..versions import software_versions

# In BIDS, a column called onset makes a file of events, and response times have a set name.
_BIDS_NAMES = {"onset": "stimulus_onset", "rt": "response_time", "duration": "item_duration"}


def _write_tsv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", lineterminator="\n").writerows(
        [cell or "n/a" for cell in row] for row in rows
    )
    write_new(path, buffer.getvalue())


def _write_json(path: Path, content: Mapping[str, object]) -> None:
    write_new(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_bids(
    design: Design, sessions: Sequence[Session], excluded: set[str], simulated: bool, target: Path
) -> None:
    task = re.sub(r"[^A-Za-z0-9]", "", design.name.title()) or "Categories"
    described: dict[str, object] = {}
    people = [["participant_id", *design.between, "excluded"]]
    for session in sessions:
        subject = f"sub-{session.participant}"
        cells = {_BIDS_NAMES.get(name, name): each for name, each in session.cells().items()}
        _write_tsv(
            target / subject / "beh" / f"{subject}_task-{task}_beh.tsv",
            [list(cells), *zip(*cells.values(), strict=True)],
        )
        for column in log_columns(session.design):
            described[_BIDS_NAMES.get(column.name, column.name)] = {
                "Description": column.description
            }
        levels = (disarmed(session.condition[factor]) for factor in design.between)
        people.append([subject, *levels, str(int(session.participant in excluded))])
    _write_tsv(target / "participants.tsv", people)
    factors = {name: {"Description": "A between-subjects factor"} for name in design.between}
    _write_json(
        target / "participants.json",
        factors | {"excluded": {"Description": "1 if left out of the analysis"}},
    )
    _write_json(target / f"task-{task}_beh.json", {"TaskName": task, **described})
    name = "SIMULATED DATA: " * simulated + design.name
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
