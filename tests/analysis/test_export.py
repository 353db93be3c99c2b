import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import SORTAL, rows_of, sit, snapshot, stop_at, study_from
from sortal.analysis import export, fit
from sortal.cli import main


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = study_from("custom", tmp_path_factory.mktemp("export") / "study")
    with (folder / "study.toml").open("a") as file:
        file.write("# a note on secret plans\n")
    for number in range(6):
        sit(
            folder,
            f"secret{number}",
            station="secretroom",
            right_from=5 * number,
            at_trial=stop_at(4) if number == 2 else None,
        )
    sit(folder, "secret2", resume=True)
    for arguments in (
        ["exclude", "secret4", "--reason", "secret reason"],
        ["withdraw", "secret5", "--yes"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main([arguments[0], str(folder), *arguments[1:]])
    fit(folder, ["rmc", "guess"], values={"alpha": 2}, jobs=1)
    return folder


def check_anonymous(files):
    for path, content in files.items():
        assert b"secret" not in content + str(path).encode(), path
        assert path.suffix in (".pdf", ".png", ".html") or not re.search(
            rb"20\d\d-\d\d-\d\d", content
        ), path


@pytest.mark.slow
def test_a_bundle_is_psych_ds_and_rebuilds_its_results(study, tmp_path):
    bundle = export(study, tmp_path / "bundle", key=tmp_path / "key.csv")
    check_anonymous(snapshot(bundle))
    description = json.loads((bundle / "dataset_description.json").read_text())
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"] and description["description"]
    columns = set()
    for path in (bundle / "data").glob("*.csv"):
        assert re.fullmatch(r"[a-z]+-[A-Za-z0-9]+_data\.csv", path.name)
        rows = rows_of(path)
        assert not any(None in row or None in row.values() for row in rows)
        columns |= set(rows[0])
    assert (
        columns
        == {each["name"] for each in description["variableMeasured"]}
        == {row["column"] for row in rows_of(bundle / "codebook.csv")}
    )

    new_ids = {row["participant"]: row["exported_as"] for row in rows_of(tmp_path / "key.csv")}
    original = [
        row | {"participant": new_ids[row["participant"]]}
        for row in rows_of(study / "results" / "fits.csv")
    ]
    assert sorted(original, key=lambda row: row["participant"]) == rows_of(
        bundle / "results" / "fits.csv"
    )
    assert (len(new_ids), len(original)) == (5, 8)

    elsewhere = shutil.copytree(
        bundle, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("results")
    )
    for command in re.findall(r"^sortal (.*)", (bundle / "README.md").read_text(), re.MULTILINE):
        subprocess.run(
            [SORTAL, *shlex.split(command)], cwd=elsewhere, check=True, capture_output=True
        )
    shutil.rmtree(elsewhere / "results" / "cache")
    assert snapshot(elsewhere) == snapshot(bundle)


def test_bids_passes_the_validator(study, tmp_path):
    target = export(study, tmp_path / "bids", format="bids")
    check_anonymous(snapshot(target))
    validator = Path(sys.executable).with_name("bids-validator-deno")
    ran = subprocess.run(
        [validator, target, "--json"],
        capture_output=True,
        text=True,
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
    )
    found = json.loads(ran.stdout)
    assert [issue for issue in found["issues"]["issues"] if issue["severity"] == "error"] == []
    assert (ran.returncode, len(found["summary"]["subjects"])) == (0, 5)


def test_the_long_table_holds_every_trial(study, tmp_path):
    table = pd.read_csv(export(study, tmp_path / "long.csv", format="long"))
    check_anonymous(snapshot(tmp_path))
    logs = pd.concat(map(pd.read_csv, (study / "data").glob("*.csv")))
    assert table.groupby("excluded")["participant"].nunique().to_dict() == {0: 4, 1: 1}
    shared = list(logs.columns[1:])
    pd.testing.assert_frame_equal(
        *(each[shared].sort_values(shared, ignore_index=True) for each in (table, logs))
    )
