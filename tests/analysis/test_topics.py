"""There is one way to make blocks and to average, so a report's figures and tables agree."""

import numpy as np
import pandas as pd
import pytest
from helpers import edit
from sections import charts_of
from sortal.analysis import fit, report_tables, simulate_dataset
from sortal.study import from_frame, import_files

FLAGS = {"participant": "id", "label": "label", "response": "said", "nominal": "cue"}


@pytest.mark.parametrize("after", ["omit", "error-free"])
def test_every_figure_of_a_phase_has_the_curve_of_the_trials(tmp_path, after):
    """By a sliding window people reach the criterion who do not at the end of any block."""
    changes = {"analysis.ttc": "sliding", "analysis.after_criterion": after}
    rng = np.random.default_rng(0)
    right = [[0] * 6 + [1] * 4] * 3 + [
        (rng.random(24) < 0.4) & (np.arange(24) % 3 > 0) for _ in range(3)
    ]
    frame = pd.DataFrame(
        {"id": who, "place": place, "ok": float(ok), "cue": place % 2, "label": "AB"[place % 2]}
        | {"said": "AB"[(place + 1 - ok) % 2], "rt": 0.5 + rng.random(), "source": "simulated"}
        for who, answers in enumerate(right)
        for place, ok in enumerate(answers)
    )
    frame.to_csv(tmp_path / "in.csv", index=False)
    import_files(tmp_path / "study", [tmp_path / "in.csv"], rt="rt", block=4, accuracy=1, **FLAGS)
    charts = charts_of(fit(edit(tmp_path / "study", changes), ["guess"], only_models=True, jobs=1))
    by_trial = frame.pivot(index="place", columns="id", values="ok")
    by_trial = by_trial.fillna(1) if after == "error-free" else by_trial
    by_hand = by_trial.groupby(by_trial.index // 4).mean().mean(axis=1).tolist()
    for name in ("learning_curves_1", "fitted_curves_1"):
        assert charts[name]["panels"][0]["series"][0]["y"] == pytest.approx(by_hand)
    assert {chart["x_label"] for name, chart in charts.items() if "curves" in name} == {
        "Block of 4 trials"
    }


def test_a_phase_has_one_block_however_soon_people_leave():
    charts = charts_of(
        fit(simulate_dataset("shj", 18, jobs=1), ["guess"], only_models=True, jobs=1)
    )
    assert charts["learning_curves_1"]["x_label"] == charts["fitted_curves_1"]["x_label"]


def transfer_study(repeats, n_groups=1):
    """Even people always answer A at the test, and odd ones B."""
    rows = []
    for who, count in enumerate(repeats):
        person = {"id": who, "group": f"g{who // 2 % n_groups}", "source": "simulated"}
        rows += [person | {"cue": cue, "label": "AB"[cue], "said": "A"} for cue in (0, 1) * 2]
        rows += [
            person | {"cue": cue, "said": "AB"[who % 2], "kind": kind}
            for cue, kind in enumerate(["near", "far"])
        ] * count
    dataset = from_frame(pd.DataFrame(rows), transfer_by="kind", between="group", **FLAGS)
    return fit(dataset, ["guess"], only_models=True, jobs=1)


def test_each_person_counts_once_in_an_items_mean():
    results = transfer_study([9, 1, 1, 1])
    charts = charts_of(results)
    assert report_tables(results)["fitted_items"]["observed"].tolist() == [0.5, 0.5]
    for name in ("transfer_1_profile", "fitted_transfer_1"):
        assert charts[name]["panels"][0]["series"][0]["y"] == [0.5, 0.5]


def test_a_profile_has_a_panel_for_each_of_many_conditions():
    assert len(charts_of(transfer_study([1] * 26, 13))["transfer_1_profile"]["panels"]) == 13
