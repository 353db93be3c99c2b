"""Both tasks in the real window: the screen is measured, and compared with the log."""

import json

import numpy as np
import pytest
from helpers import edit, log_of, rows_of, study_from
from lab import HEIGHT, QUICK, STIMULUS, WIDTH, differs, hex_of, seated
from PIL import Image
from sortal.analysis import fit, report_figures

pytestmark = pytest.mark.window

ONLY_STIMULI = QUICK | {"timing.fixation": 0, "timing.feedback": 0}
SIZES = dict(zip("12345", (0.12, 0.162, 0.219, 0.295, 0.4), strict=True))
GREYS = dict(zip("12345", (255, 191, 133, 74, 10), strict=True))


def check_chip(pixels, row):
    die = pixels[HEIGHT // 2 - 170 : HEIGHT // 2 + 170, WIDTH // 2 - 120 : WIDTH // 2 + 120]
    assert hex_of(die[2, 2]) == "#1f7a5a"
    found = {}
    for shape, fullness in (("octagon", 0.8284), ("square", 1)):
        mask = (np.abs(die.astype(int) - GREYS[row[f"{shape}_shade"]]) <= 1).all(axis=2)
        width = SIZES[row[f"{shape}_size"]] * STIMULUS
        assert mask.any(axis=0).sum() == pytest.approx(width, abs=2)
        rows = np.flatnonzero(mask.any(axis=1))
        found[shape] = {"top": rows[0], "seen": mask.sum() / (fullness * width**2), "mask": mask}
    front, back = ("octagon", "square")[:: 1 if row["front"] == "1" else -1]
    assert found[front]["seen"] > 0.96
    assert 0.35 < found[back]["seen"] < 0.97
    assert found[back]["seen"] < found[front]["seen"]
    assert (found["octagon"]["top"] < found["square"]["top"]) == (row["above"] == "1")
    assert (row["octagon_size"] > row["square_size"]) == (row["larger"] == "1")
    assert (row["octagon_shade"] > row["square_shade"]) == (row["darker"] == "1")


def check_rectangle(pixels, row):
    assert hex_of(pixels[5, 5]) == hex_of(pixels[-5, -5]) == row["background"]
    middle = pixels[150:650]
    white = ~differs(middle, (255, 255, 255))
    rows, columns = np.flatnonzero(white.any(axis=1)), np.flatnonzero(white.any(axis=0))
    height = 0.15 + 0.85 * float(row["y"]) / 100
    assert len(rows) + 0.016 * STIMULUS == pytest.approx(height * STIMULUS, abs=2)
    line = np.flatnonzero(~white[rows[-1] - 10, columns[0] : columns[-1]])
    assert line.mean() / len(columns) == pytest.approx(
        0.05 + 0.9 * float(row["x"]) / 100, abs=0.005
    )


def keep_screenshot(pixels, folder, name):
    Image.fromarray(pixels).save(folder.parent / f"{name}.png", compress_level=1)


@pytest.mark.usefixtures("blank_figures")
def test_all_four_chip_conditions_run_and_are_reported(display, tmp_path, sortal):
    changes = {"phases.0.max_trials": 24, "phases.0.criterion.streak": 1}
    folder = study_from("chips", tmp_path / "chips", ONLY_STIMULI | changes)
    conditions = set()
    for participant in ("007", "008", "009", "010"):
        keys = ["fj"[trial % 3 == 0] for trial in range(24)]
        with seated(display, folder, participant) as seat:
            seat.begin()
            screens = [seat.answer(key, after=0.5) for key in keys]
            status, said = seat.finish()
        log = log_of(folder, participant)
        assert status == 0, said
        assert log[0]["type"] not in said, "the assistant must not learn the condition"
        assert [(row["participant"], row["trial"], row["key"]) for row in log] == [
            (participant, str(trial), key) for trial, key in enumerate(keys, 1)
        ]
        record = json.loads((folder / "data" / f"subject-{participant}_data.json").read_text())
        for pixels, row in zip(screens, log, strict=True):
            check_chip(pixels, row)
            assert record["assignment"]["keys"][row["response"]] == row["key"]
            assert row["correct"] == str(int(row["response"] == row["label"]))
            assert float(row["rt"]) == pytest.approx(0.5, abs=1e-3)
        assert record["status"] == "complete"
        conditions.add((log[0]["type"], log[0]["structure"]))
        keep_screenshot(screens[0], folder, f"{log[0]['type']}-{log[0]['structure']}")
    assert len(conditions) == 4

    sortal("fit", folder, "--model", "guess", "--jobs", 1)
    people = rows_of(folder / "results" / "participants.csv")
    assert [(row["participant"], row["status"], row["ttc"]) for row in people] == [
        (participant, "non-learner", "25") for participant in ("007", "008", "009", "010")
    ]
    sortal("report", folder, "--jobs", 1)
    page = (folder / "results" / "report.html").read_text(encoding="utf-8")
    assert "PsychoPy 2026" in page
    assert "SIMULATED" not in page


def test_partitioning_trains_to_criterion_then_transfers(display, tmp_path):
    folder = study_from("partitioning", tmp_path / "study", ONLY_STIMULI)
    with seated(display, folder, "a1") as seat:
        seat.begin()
        record = json.loads(seat.log.with_suffix(".json").read_text())
        right_keys = [record["assignment"]["keys"][label] for label in record["plan"]["label"][:40]]
        screens = [seat.answer(key) for key in [*right_keys, *"fjj" * 13, "f"]]
        assert seat.finish()[0] == 0
    log = log_of(folder, "a1")
    assert [row["phase"] for row in log] == ["training"] * 40 + ["transfer"] * 40
    assert {row["feedback"] + row["label"] for row in log[40:]} == {"0"}
    for pixels, row in zip(screens, log, strict=True):
        check_rectangle(pixels, row)
    for context, pixels in dict(zip((row["context"] for row in log), screens, strict=True)).items():
        keep_screenshot(pixels, folder, context)
    assert len({(row["context"], row["background"]) for row in log}) == 2
    assert len({row["background"] for row in log}) == 2

    results = fit(folder, jobs=1)
    (person,) = results.participants.to_dict("records")
    assert (person["status"], person["ttc"]) == ("learner", 40)
    assert person["model_gamma"] > 0
    assert person["person_gamma"] > 0
    assert "generalization_1" in report_figures(results)


def test_images_stand_upright_at_their_size_in_degrees(display, tmp_path):
    degrees = {"units": "degrees", "size": 10, "monitor_width_cm": 40, "distance_cm": 60}
    folder = study_from(
        "custom", tmp_path / "study", QUICK | {f"display.{k}": v for k, v in degrees.items()}
    )
    edit(
        folder,
        {
            "stimulus": {"kind": "images"},
            "labels": ["A", "B", "C"],
            "keys": ["f", "g", "j"],
            "texts.welcome": "Καλώς ήρθατε. Добро пожаловать.",
        },
    )
    picture = Image.new("RGB", (200, 100), "#0000ff")
    picture.paste("#ff0000", (0, 0, 100, 50))
    picture.save(folder / "flag.png")
    (folder / "items.csv").write_text(
        "shape,colour,size,label,image\ncircle,blue,small,C,flag.png\n"
    )
    with seated(display, folder, "1", "--pilot") as seat:
        seat.begin("fgj")
        pixels = seat.wait(lambda pixels: not differs(pixels, (255, 0, 0)).all())
    rows, columns = np.nonzero((pixels == (255, 0, 0)).all(axis=2))
    half_width = 60 * np.tan(np.radians(5)) / 40 * WIDTH
    assert (columns.min(), columns.max()) == pytest.approx(
        (WIDTH / 2 - half_width, WIDTH / 2), abs=3
    )
    assert (rows.min(), rows.max()) == pytest.approx(
        (HEIGHT / 2 - half_width / 2, HEIGHT / 2), abs=3
    )
    assert not (folder / "data").exists()
