"""Nobody is merged or dropped in silence, and a proposed command is right or has a blank."""

import shlex
import subprocess
import sys

import pandas as pd
import pytest
from helpers import REFERENCE, real_data
from sortal.study import SortalError, import_files, load
from sortal.study.importing.command_line import command_line

FILES = REFERENCE / "imports"
ROLES = {"participant": "id", "label": "cat", "response": "resp", "nominal": "pat", "rt": "rt"}
GORILLA = {
    "label": "ANSWER",
    "response": "Response",
    "nominal": "size",
    "keep": "Screen Name=Screen 2",
}
JATOS = {"label": "category", "response": "response", "nominal": "size"}


def warnings_of(folder, file, **flags):
    return " ".join(import_files(folder / "study", [file], dry_run=True, **flags).warnings)


def saved(folder, table):
    pd.DataFrame(table).to_csv(folder / "in.csv", index=False)
    return folder / "in.csv"


def session(n=12, **columns):
    items = (list("abbab") * n)[:n]
    answers = [item.upper() for item in items]
    times = [0.5 + row / 100 for row in range(n)]
    return pd.DataFrame(
        {"id": 1, "pat": items, "cat": answers, "resp": answers, "rt": times} | columns
    )


@pytest.mark.parametrize(
    ("file", "flags", "expected"),
    [
        ("twice-trial.csv", ROLES, ["the trial number 'trial' restarts", "--visit"]),
        ("sorted.csv", ROLES, ["not in the order of 'trial'", "--order trial"]),
        ("labelNone.csv", ROLES, ["'None' is read as a missing", "--labels Alpha,Beta,None"]),
        (
            "gorilla-blind-id.csv",
            GORILLA | {"participant": "Participant Public ID"},
            [
                "restarts within participant 'BLIND'",
                "'Participant Private ID' looks like the real ID",
            ],
        ),
        (
            "jatos_results.txt",
            JATOS | {"participant": "filename"},
            ["'trial_index' restarts", "'result' looks like the real ID"],
        ),
        (
            "feedback-guessed-as-feature.csv",
            {"participant": "subject", "label": "cat", "response": "resp", "nominal": "fb"},
            ["'fb' only says whether the response was right"],
        ),
    ],
)
def test_what_was_merged_or_misread_in_silence_is_warned_of(tmp_path, file, flags, expected):
    said = warnings_of(tmp_path, FILES / file, **flags)
    assert [phrase for phrase in expected if phrase not in said] == []


@pytest.mark.parametrize(
    ("parts", "flags", "expected"),
    [
        ([{"Durchgang": range(12)}] * 2, {}, "'Durchgang' restarts"),
        ([{"trial": range(12), "block": b} for b in (1, 2, 1, 2)], {}, "'trial' restarts"),
        ([{"trial": range(12), "cond": c} for c in "xy"], {}, "'trial' restarts"),
        ([{"code": code} for code in ("K17", "M02")], {}, "'code' looks like the real ID"),
        ([{"trial": range(12), "block": b} for b in (1, 2)], {}, ""),
        ([{"trial": range(12), "cond": c} for c in "xy"], {"problem": "cond"}, ""),
        ([{"trial": range(12), "tag": day} for day in (1, 2)], {"visit": "tag"}, ""),
        ([{"trial": range(12), "id": who} for who in (1, 2)], {}, ""),
        ([{"thisTrialN": range(12), "thisN": range(n, n + 12)} for n in (0, 12)], {}, ""),
    ],
)
def test_a_count_may_restart_only_with_a_part_of_the_session(tmp_path, parts, flags, expected):
    table = pd.concat(session(**part) for part in parts)
    table["rt"] = [0.5 + row / 100 for row in range(len(table))]
    said = warnings_of(tmp_path, saved(tmp_path, table), **ROLES | flags)
    assert expected in said and bool(said) == bool(expected)


def test_the_order_is_mended_by_the_flag_that_the_warning_names(tmp_path):
    assert warnings_of(tmp_path, FILES / "sorted.csv", order="trial", **ROLES) == ""


def test_an_id_is_not_spread_over_a_gap_that_may_be_someone_else(tmp_path):
    table = pd.concat([session(), session(id="")[:6], session(id=3)])
    with pytest.raises(SortalError, match="line 14, column 'id': the value is missing"):
        warnings_of(tmp_path, saved(tmp_path, table), **ROLES)


def test_a_jatos_result_without_an_id_is_not_given_to_the_one_before(tmp_path):
    first = session().assign(id=[7] + [None] * 11).to_json(orient="records")
    second = session().drop(columns="id").to_json(orient="records")
    (tmp_path / "in.txt").write_text(f"{first}\n{second}\n", encoding="utf-8")
    with pytest.raises(SortalError, match="record 13, column 'id'"):
        warnings_of(tmp_path, tmp_path / "in.txt", **ROLES)


def test_two_columns_never_join_into_one_id(tmp_path):
    table = pd.concat([session(id="a-b", site="c"), session(id="a", site="b-c")])
    with pytest.raises(SortalError, match="give two people one ID"):
        warnings_of(tmp_path, saved(tmp_path, table), **ROLES | {"participant": "id,site"})


def proposed(folder, path, sortal):
    words = shlex.split(sortal("import", folder / "study", path, status=2).err.splitlines()[-1])
    return words[1:], dict(zip(words[4::2], words[5::2], strict=True))


RIGHT = {  # people, trials, and the flags that matter
    "eprime-log.txt": (1, 6, "--participant Subject --label Probe.CRESP --nominal Size"),
    "factor-named-time.csv": (8, 224, "--participant who --nominal shape"),
    "feedback-guessed-as-feature.csv": (1, 30, "--correct fb --continuous x,y --rt-unit ms"),
    "folders": (2, 16, "--participant subject --nominal size"),
    "gorilla-blind-id.csv": (3, 36, "--participant 'Participant Private ID' --nominal size"),
    "jatos_results.txt": (3, 36, "--participant result --nominal size"),
    "sorted.csv": (1, 16, "--order trial"),
}
BLANK = {
    "absent-cue.csv": "--nominal",
    "correct-plus-minus-one.csv": "--problem",
    "headerless.txt": "--columns",
    "labelNone.csv": "--labels",
    "matrix.mat": "--columns",
    "observational-training.csv": "--keep",
    "psiturk.csv": "--label",
    "space-key-becomes-miss.csv": "--keys",
    "twice-trial.csv": "--participant",
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_proposal_without_a_blank_is_right(tmp_path, sortal, name):
    n_people, n_trials, wanted = RIGHT[name]
    command, flags = proposed(tmp_path, FILES / name, sortal)
    words = shlex.split(wanted)
    assert dict(zip(words[::2], words[1::2], strict=True)).items() <= flags.items()
    assert "disagrees" not in sortal(*command).err
    dataset = load(tmp_path / "study")
    assert (len(dataset.people), len(dataset.trials)) == (n_people, n_trials)


@pytest.mark.parametrize("name", BLANK)
def test_thin_evidence_gives_a_blank(tmp_path, sortal, name):
    command, flags = proposed(tmp_path, FILES / name, sortal)
    assert "COLUMN" in flags[BLANK[name]]
    sortal(*command, status=2)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("parts", "flag"),
    [
        ([{"id": who, "condition": c} for c in "xy" for who in (1, 2)], "--problem"),
        ([{"phase": phase} for phase in ("training", "test")], "--no-feedback"),
        ([{"name": name} for name in ("ann", "bo")], "--participant"),
    ],
)
def test_what_no_content_can_settle_is_left_to_the_user(tmp_path, sortal, parts, flag):
    table = pd.concat(session(**part) for part in parts)
    table = table.drop(columns="id") if flag == "--participant" else table
    assert proposed(tmp_path, saved(tmp_path, table), sortal)[1][flag] == "COLUMN"


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("rehder2005.csv", {"--nominal": "d1,d2,d3", "--between": "type", "--rt": "rt"}),
        ("conaway2017.csv", {"--label": "correctresponse", "--nominal": "COLUMN"}),
        pytest.param(
            "lewandowsky2011.csv",
            {"--problem": "COLUMN", "--keep": "COLUMN"},
            marks=pytest.mark.slow,
        ),
        ("crossley_context", {"--columns": ",".join(["COLUMN"] * 6)}),
    ],
)
def test_proposals_for_published_data(tmp_path, sortal, name, wanted):
    assert wanted.items() <= proposed(tmp_path, real_data(name), sortal)[1].items()


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell")
def test_a_real_shell_passes_the_proposed_names_on_as_they_are(tmp_path, sortal):
    name = "size $(echo X) `id` $USD 'q' \"r\" !1 *"
    said = sortal(
        "import", tmp_path / "s", saved(tmp_path, session().rename(columns={"pat": name})), status=2
    )
    command = "sortal() { printf '%s\\n' \"$@\"; }\n" + said.err.splitlines()[-1]
    assert name in subprocess.check_output(["sh", "-c", command], text=True).splitlines()


def test_on_windows_a_name_that_either_shell_would_expand_is_left_blank(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["C:\\my data\\a.csv", "a&b", "x,y", "%PATH%", "$(calc)", 'a"b', "plain"]
    assert command_line(words) == '"C:\\my data\\a.csv" "a&b" "x,y" COLUMN COLUMN COLUMN plain'
