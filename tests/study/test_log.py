import json
import re
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from helpers import log_of, study_from
from hypothesis import assume, given
from hypothesis import strategies as st
from sortal.analysis import simulate
from sortal.study import SortalError, load
from sortal.study.design.phases import Phase
from sortal.study.design.schema import Design, Dimension
from sortal.study.storage.folder import Study
from sortal.study.storage.log import read_log
from sortal.study.storage.log_writer import LogWriter
from sortal.study.storage.naming import checked_id, free_log_paths
from sortal.study.storage.record import SessionRecord, Slot
from sortal.study.tables.table import is_missing
from sortal.study.trial import Response, Trial

awkward = st.one_of(
    st.sampled_from(
        [
            "007",
            "=1+1",
            "'=x",
            "-",
            "-1",
            "'-1",
            "a,b",
            'say "hi"',
            "Zoë",
            "Total",
            "../x",
            "<b>",
            "1.0",
            "@a;b",
        ]
    ),
    st.text(
        st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x24F), min_size=1, max_size=6
    ),
)
names = st.lists(
    awkward.filter(lambda text: not is_missing(text)), min_size=2, max_size=3, unique=True
)
numbers = st.floats(allow_nan=False, allow_infinity=False)


def guessed(template, folder):
    simulate(study_from(template, folder), 2, model="guess", jobs=1)
    return folder


@given(awkward, names, names, st.data())
def test_a_log_reads_back_whole(tmp_path_factory, participant, labels, values, data):
    dimensions = {
        "look": Dimension(kind="nominal", values=values),
        "x": Dimension(kind="continuous"),
    }
    design = Design(
        format=1,
        name="t",
        labels=labels,
        dimensions=dimensions,
        phases=[Phase(name="p", feedback=True)],
    )
    record = SessionRecord(
        participant=participant,
        source="human",
        slot=Slot(condition={}),
        seed=0,
        versions={},
        design=design,
    )
    features = st.fixed_dictionaries({"look": st.sampled_from(values), "x": numbers})
    label = st.sampled_from([*labels, ""])

    def classification(block, features, label, feedback):
        return Trial("p", block, features, "", label, {}, "category", label, label * feedback)

    trial = st.builds(classification, st.integers(1, 9), features, label, st.booleans())
    pairs = data.draw(
        st.lists(st.tuples(trial, st.builds(Response, label, st.none() | numbers)), max_size=5)
    )
    path = tmp_path_factory.mktemp("log") / "log.csv"
    with closing(LogWriter(path, record)) as log:
        for pair in pairs:
            log.append(*pair)
    assert list(zip(*read_log(path, record, design), strict=True)) == pairs


@given(
    st.lists(
        awkward | st.sampled_from(["p01", "P01", "p_01", "P-01"]),
        unique=True,
        min_size=2,
        max_size=6,
    )
)
def test_file_names_are_valid_and_distinct_on_any_disk(ids):
    assume(all(checked_id(name) == name for name in ids))
    stems = [path.stem for path in free_log_paths(Path("absent"), ids)]
    assert all(re.fullmatch("subject-[A-Za-z0-9]+_data", stem) for stem in stems)
    assert len({stem.casefold() for stem in stems}) == len(ids)


@pytest.mark.parametrize(
    "form",
    [
        {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"lineterminator": "\r"},
        {"sep": "\t", "encoding": "utf-16"},
    ],
)
def test_logs_saved_by_a_spreadsheet_still_read(tmp_path, form):
    folder = guessed("partitioning", tmp_path / "study")
    before = load(folder).trials
    for path in (folder / "data").glob("*.csv"):
        pd.read_csv(path).to_csv(path, index=False, **form)
    pd.testing.assert_frame_equal(load(folder).trials, before)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.assign(participant="1"), "line 2, column 'participant'"),
        (lambda table: table.sort_values("label"), "sorted"),
        (lambda table: table.drop(index=5), "line 7, column 'trial'"),
        (lambda table: table.drop(columns="response"), "no column 'response'"),
        (lambda table: table.assign(larger="01-Jan"), "'01-Jan' is not in the design"),
    ],
)
def test_damage_to_a_log_is_named_and_exclusion_gets_past_it(tmp_path, sortal, damage, message):
    folder = guessed("chips", tmp_path / "study")
    path = folder / "data" / "subject-sim002_data.csv"
    damage(pd.read_csv(path)).to_csv(path, index=False)
    said = sortal("predict", folder, "--model", "guess", status=2).err
    assert message in said
    assert path.name in said
    sortal("exclude", folder, "sim002", "--reason", "Damaged")
    sortal("predict", folder, "--model", "guess", "--jobs", 1)


def test_a_log_without_its_record_is_not_passed_over(tmp_path):
    folder = guessed("chips", tmp_path / "study")
    (folder / "data" / "subject-sim002_data.json").unlink()
    with pytest.raises(SortalError, match="Copy the two files together"):
        Study(folder).records()


def test_the_description_lists_exactly_the_columns_and_marks_simulation(tmp_path):
    folder = guessed("partitioning", tmp_path / "study")
    description = json.loads((folder / "dataset_description.json").read_text())
    assert [column["name"] for column in description["variableMeasured"]] == list(
        log_of(folder, "sim001")[0]
    )
    assert description["description"].startswith("SIMULATED")
