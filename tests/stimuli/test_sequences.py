from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import edit, study_from
from PIL import Image
from sortal.experiment.planning import plan_trials
from sortal.stimuli.appearance import Appearance
from sortal.stimuli.generators.chips import FEATURES, RELATIONS
from sortal.stimuli.raster import pixels_of, render
from sortal.stimuli.scene import Gabor, Picture
from sortal.study.storage.creation import template_design

CHIPS, PARTITIONING = template_design("chips"), template_design("partitioning")


def planned(design, condition, diagnostic=None, seed=0):
    return pd.DataFrame(
        {**vars_of(trial), **trial.features, **trial.tags}
        for trial in plan_trials(design, condition, diagnostic, seed)
    )


def vars_of(trial):
    return {name: getattr(trial, name) for name in ("phase", "block", "label", "context")}


@pytest.mark.parametrize("condition", CHIPS.conditions, ids=str)
@pytest.mark.parametrize("diagnostic", [1, 2, 3, 4])
def test_the_chip_structures(condition, diagnostic):
    plan = planned(CHIPS, condition, diagnostic)
    relational = condition["type"] == "relational"
    high = plan[list(RELATIONS)] == "1" if relational else plan[list(FEATURES)].isin(["2", "5"])
    typical = high.eq(plan["label"] == "math", axis=0)
    assert (typical.sum(axis=1) == 3).all()
    validity = (
        [0.75] * 4
        if condition["structure"] == "family"
        else [1 if n == diagnostic else 2 / 3 for n in range(1, 5)]
    )
    assert typical.groupby([plan["block"], plan["label"]]).mean().to_numpy() == pytest.approx(
        np.tile(validity, (50, 1))
    )
    for relation, quality in (("larger", "size"), ("darker", "shade")):
        assert (
            (plan[f"octagon_{quality}"] > plan[f"square_{quality}"]) == (plan[relation] == "1")
        ).all()
        assert len(plan.groupby([f"octagon_{quality}", f"square_{quality}"])) == (
            20 if relational else 4
        )
    assert len(plan.groupby(["above", "front"])) == 4


def test_every_pair_of_sizes_overlaps_with_both_shapes_showing():
    appearance = Appearance(CHIPS, Path())
    for octagon, square in ((a, b) for a in "12345" for b in "12345" if a != b):
        seen = {}
        for front in "01":
            chip = {
                "octagon_size": octagon,
                "square_size": square,
                "octagon_shade": "1",
                "square_shade": "3",
                "above": "1",
                "front": front,
            }
            pixels = np.asarray(render(appearance.scene(chip, {}), "#000000", 300))
            seen[front] = [(pixels == grey).all(axis=2).sum() for grey in (255, 133)]
        assert 0.3 < seen["0"][0] / seen["1"][0] < 0.98
        assert 0.3 < seen["1"][1] / seen["0"][1] < 0.98


def test_the_partitioning_conditions():
    assignments = []
    for condition, seed in (("systematic", 0), ("randomized", 0), ("randomized", 1)):
        plan = planned(PARTITIONING, {"condition": condition}, seed=seed)
        training, transfer = plan.query("phase == 'training'"), plan.query("phase == 'transfer'")
        assert ((training["label"] == "B") == ((training["y"] - training["x"]).abs() < 20)).all()
        assert set(training.groupby(["block", "label", "context"]).size()) == {10}
        assert len(training.groupby(["x", "y", "context"])) == 40
        assert len(transfer) == len(transfer.groupby(["x", "y", "context"])) == 40
        assert ((training["context"] == "upper") == (training["y"] > training["x"])).all() == (
            condition == "systematic"
        )
        assignments.append(
            frozenset(zip(training["x"], training["y"], training["context"], strict=True))
        )
    assert len(set(assignments)) == 3


def test_the_six_types_have_their_numbers_of_same_label_neighbours():
    design, counts = template_design("shj"), []
    for condition in design.conditions:
        items = planned(design, condition)[:8].query("label == 'A'")[["d1", "d2", "d3"]].to_numpy()
        counts.append(sorted(((items[:, None] != items).sum(axis=2) == 1).sum(axis=1).tolist()))
    assert counts == [
        [2, 2, 2, 2],
        [1, 1, 1, 1],
        [1, 1, 2, 2],
        [1, 1, 1, 3],
        [0, 1, 1, 2],
        [0, 0, 0, 0],
    ]


def test_a_gabor_has_its_frequency_and_orientation():
    grey = np.asarray(render((Gabor(10, 30, 1),), "#808080", 256))[:, :, 0] - 128.0
    down, across = np.unravel_index(np.abs(np.fft.rfft2(grey)).argmax(), (256, 129))
    assert (across, down) == (round(10 * np.cos(np.radians(30))), 5)


def test_a_sixteen_bit_image_keeps_its_greys(tmp_path):
    Image.fromarray(np.full((2, 2), 0x8000, dtype=np.uint16)).save(tmp_path / "deep.png")
    assert pixels_of(Picture(tmp_path / "deep.png")).getpixel((0, 0)) == (128, 128, 128, 255)


def test_the_preview_gives_the_length_and_warns_of_lookalikes(tmp_path, sortal):
    folder = study_from("custom", tmp_path)
    ran = sortal("preview", folder)
    assert ("20 to 124 trials" in ran.out, ran.err) == (True, "")
    page = (folder / "results" / "preview.html").read_text(encoding="utf-8")
    assert page.split(">The stimuli</h2>")[1].count("data:image/png") == 24
    warnings = sortal("preview", edit(folder, {"stimulus.features.colour": None})).err
    assert "No feature shows the dimension 'colour'" in warnings
    assert "(by_colour)" in warnings
    assert "(by_shape)" not in warnings
