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
from sortal.study import import_files
from sortal.study.storage.transaction import creating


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
    fit(folder, ["rmc", "guess"], values={"alpha": 2, "particles": 4, "chains": 2}, jobs=1)
    return folder


# A new process has another order of hashing, and nothing in memory. Its figures are left blank.
REBUILD = """
import shlex, sys
from helpers import leave_figures_blank
from sortal.cli import main

leave_figures_blank()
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
    assert "response_time" not in json.dumps(found["issues"]["issues"])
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


def carrying(folder, n_people):
    """Made-up people. Of twelve, six are female and six left-handed, but only three are both."""
    rows = [
        {"id": who, "size": trial % 2, "cat": trial % 2, "key": (trial + who) % 3 % 2}
        | {"mail": f"secret{who}@example.org", "number": 7_654_300 + who, "sex": "fm"[who % 2]}
        | {"hand": "LR"[who >= 6], "set": ["old", "new"][trial % 2], "at": f"secret-{who}-{trial}"}
        for who in range(n_people)
        for trial in range(8)
    ]
    pd.DataFrame(rows).to_csv(folder / "in.csv", index=False)
    flags = {"participant": "id", "label": "cat", "response": "key", "nominal": "size"}
    import_files(
        folder / "study", [folder / "in.csv"], carry="mail,number,sex,hand,set,at", **flags
    )
    return folder / "study"


@pytest.mark.parametrize(("n_people", "safe"), [(1, []), (4, []), (12, ["sex", "set"])])
def test_a_carried_column_is_exported_only_if_it_singles_nobody_out(
    tmp_path, sortal, n_people, safe
):
    study, names = carrying(tmp_path, n_people), ["mail", "number", "sex", "hand", "set", "at"]
    said = sortal("export", study, tmp_path / "long.csv", "--format", "long").err
    table = pd.read_csv(tmp_path / "long.csv").dropna(axis=1, how="all")
    assert [name for name in names if name in table] == safe
    assert f"--keep {','.join(name for name in names if name not in safe)} " in said
    sortal("export", study, tmp_path / "asked.csv", "--format", "long", "--keep", "number,at")
    table = pd.read_csv(tmp_path / "asked.csv")
    assert (table["number"].nunique(), table["at"].nunique()) == (n_people, 8 * n_people)
    assert "mail" not in table
    assert "'mail'" in sortal("export", study, tmp_path / "x", "--keep", "mial", status=2).err


@pytest.mark.parametrize("format", ["bids", "psych-ds"])
def test_no_file_of_an_export_has_what_was_left_out(tmp_path, blank_figures, format):
    files = snapshot(export(carrying(tmp_path, 4), tmp_path / "out", format=format, jobs=1))
    check_anonymous(files)
    assert not any(b"76543" in content for content in files.values())


def test_a_drafts_path_does_not_grow_with_the_targets_name(tmp_path):
    with creating(tmp_path / ("x" * 100)) as draft:
        draft.mkdir(parents=True)
        assert len(str(draft.relative_to(tmp_path.resolve()))) < 35
