import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, rows_of, sit, snapshot, stop_at, study_from
from sortal.analysis import export, fit
from sortal.analysis.figures.chart import draw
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


# A new process has another order of hashing, and nothing in memory. Its figures are left blank.
REBUILD = """
import shlex, sys
from helpers import save_blank_figure
from matplotlib.figure import Figure
from sortal.cli import main

Figure.savefig = save_blank_figure
for command in sys.argv[1:]:
    try:
        main(shlex.split(command))
    except SystemExit as ended:
        assert ended.code == 0, command
"""


def check_anonymous(files):
    for path, content in files.items():
        assert b"secret" not in content + str(path).encode(), path
        assert path.suffix in (".pdf", ".png", ".html") or not re.search(
            rb"20\d\d-\d\d-\d\d", content
        ), path


@pytest.mark.slow
def test_a_bundle_is_psych_ds_and_rebuilds_its_results(study, tmp_path, blank_figures):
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
        == {variable["name"] for variable in description["variableMeasured"]}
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
    commands = re.findall(r"^sortal (.*)", (bundle / "README.md").read_text(), re.MULTILINE)
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run(
        [sys.executable, "-c", REBUILD, *commands], cwd=elsewhere, env=environment, check=True
    )
    shutil.rmtree(elsewhere / "results" / "cache")
    assert snapshot(elsewhere) == snapshot(bundle)


def test_a_figure_drawn_in_another_process_has_the_same_bytes():
    panel = {"title": "Errors", "series": [{"name": "A", "x": [1, 2], "y": [0.5, 0.2]}]}
    arguments = ("lines", {"panels": [panel], "x_label": "Block", "y_label": "Errors"}, True, [])
    script = f"from {draw.__module__} import draw; print(draw{arguments})"
    ran = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True)
    assert ran.stdout.strip() == str(draw(*arguments))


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
        *(trials[shared].sort_values(shared, ignore_index=True) for trials in (table, logs))
    )
