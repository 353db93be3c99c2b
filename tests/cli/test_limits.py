"""Oversize input is refused, with the limit."""

import pytest
from helpers import snapshot, study_from
from PIL import Image


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("simulate --n 1000000000", "10,000"),
        ("recover --n 1000000000", "10,000"),
        ("power --simulations 1000000000", "1,000,000"),
        ("power --n 1000000000", "10,000"),
        ("fit --starts 1000000000", "10,000"),
        ("fit --jobs 1000000000", "512"),
    ],
)
def test_a_billion(simulated, tmp_path, sortal, command, limit):
    folder = simulated("shj", tmp_path / "study")
    name, *flags = command.split()
    before = snapshot(folder)
    assert f"to {limit}" in sortal(name, folder, *flags, status=2).err
    assert snapshot(folder) == before


def test_fourteen_factors(tmp_path, sortal):
    names = [f"f{number}" for number in range(14)]
    folder = study_from("custom", tmp_path, {"factors": {name: ["a", "b"] for name in names}})
    assert "limits are 10 and 10,000" in sortal("preview", folder, status=2).err
    table = tmp_path / "scores.csv"
    table.write_text(",".join([*names, "y"]) + "\n" + "a," * 14 + "1\n", encoding="utf-8")
    flags = ["--dv", "y", "--between", ",".join(names)]
    assert "up to 10 factors" in sortal("anova", table, *flags, status=2).err


def test_a_block_that_follows_from_unequal_conditions(tmp_path, sortal):
    changes = {"factors.condition": ["a", "b", "c"], "phases.0.max_trials": None}
    folder = study_from("custom", tmp_path, changes | {"phases.0.criterion": None})
    counts = {"a": 46, "b": 47, "c": 49}
    rows = "".join(f"{name},circle,blue,small,A\n" * count for name, count in counts.items())
    (folder / "items.csv").write_text(
        f"condition,shape,colour,size,label\n{rows}", encoding="utf-8"
    )
    said = sortal("simulate", folder, "--n", 1, status=2).err
    assert "46, 47, 49 items" in said
    assert "105,938 trials, and the limit is 100,000" in said


def test_an_image_is_read_once_and_a_huge_one_not_at_all(tmp_path, sortal, monkeypatch):
    changes = {"stimulus": {"kind": "images"}}
    folder = study_from("custom", tmp_path, changes | {"phases.0.max_trials": 40})
    rows = "".join(f"circle,blue,small,{'AB'[n % 2]},a.png,{n}\n" for n in range(20))
    (folder / "items.csv").write_text(f"shape,colour,size,label,image,n\n{rows}", encoding="utf-8")
    opened, opening = [], Image.open
    monkeypatch.setattr(
        Image, "open", lambda path, **how: opened.append(path) or opening(path, **how)
    )
    Image.new("RGB", (900, 600), "red").save(folder / "a.png")
    sortal("preview", folder)
    assert opened == [folder / "a.png"]
    Image.new("1", (9000, 9000)).save(folder / "a.png")
    assert "over 8,192 pixels" in sortal("preview", folder, status=2).err
