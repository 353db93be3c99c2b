"""From ratings of pairs to a space, and from that space to a model."""

import io
import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FULL_SWEEPS,
    edit,
    make_trials,
    predictions,
    real_data,
    report_text,
    study_from,
    text_of,
)
from scipy.spatial.distance import pdist
from sections import findings_of
from sortal.analysis import fit, report, simulate, simulate_dataset
from sortal.modeling.trials import Space, Trials

pytestmark = pytest.mark.usefixtures("blank_figures")

COLUMNS = ("--pair", "left,right", "--rating", "rating")


def scaled(sortal, *arguments):
    return pd.read_csv(io.StringIO(sortal("scale", *arguments).out), index_col="item")


def ratings_of(points):
    pairs = itertools.combinations(range(len(points)), 2)
    table = pd.DataFrame(pairs, columns=["left", "right"]).map("item{}".format)
    return table.assign(rating=pdist(points))


def test_the_rocks_have_their_published_distances(tmp_path, sortal):
    (file := tmp_path / "rocks.csv").write_bytes(real_data("rocks30_ratings.csv").read_bytes())
    published = pd.read_csv(real_data("rocks30_coordinates.csv"), index_col="item")
    found = scaled(sortal, file, *COLUMNS, "--dimensions", 8).loc[published.index]
    assert np.corrcoef(pdist(found), pdist(published))[0, 1] > 0.98
    assert "Stress" in text_of(tmp_path / "rocks_scaling.html")


def test_a_known_space_is_recovered_though_some_pairs_were_never_rated(tmp_path, sortal):
    points = np.random.default_rng(0).normal(size=(12, 3)) * [3, 2, 1]
    ratings_of(points).sample(frac=0.85, random_state=0).to_csv(file := tmp_path / "r.csv")
    found = scaled(sortal, file, *COLUMNS, "--dissimilarity", "--dimensions", 3)
    found = found.loc[[f"item{number}" for number in range(12)]]
    assert pdist(found) == pytest.approx(pdist(points), abs=0.02)


@pytest.mark.parametrize(
    ("spoil", "flags", "message"),
    [
        (lambda rows: rows, ("--dimensions", 6), "at most"),
        (lambda rows: rows.iloc[[0, -1]], (), "No chain of ratings"),
        (lambda rows: rows.assign(rating=[-999, *rows["rating"][1:]]), (), "code for a missing"),
        (lambda rows: rows.assign(left=["itm0", *rows["left"][1:]]), (), "'itm0' is in only 1"),
        (lambda rows: rows.assign(rating=5), (), "same"),
    ],
)
def test_ratings_that_give_no_space_are_refused(tmp_path, sortal, spoil, flags, message):
    points = np.random.default_rng(0).normal(size=(6, 2))
    spoil(ratings_of(points)).to_csv(file := tmp_path / "r.csv")
    assert message in sortal("scale", file, *COLUMNS, *flags, status=2).err


def test_a_studys_own_ratings_give_back_its_items(tmp_path, sortal):
    simulate(folder := study_from("similarity", tmp_path / "study"), 8, jobs=1)
    items = pd.read_csv(folder / "items.csv", index_col="item")[["frequency", "orientation"]]
    assert np.corrcoef(pdist(scaled(sortal, folder).loc[items.index]), pdist(items))[0, 1] > 0.95
    assert "SIMULATED" in text_of(folder / "results" / "scaling.html")


@pytest.mark.slow
def test_ratings_that_ignore_the_categories_are_seldom_said_to_follow_them(tmp_path):
    changes = {"phases.1.max_trials": 8, "analysis": {}}
    dataset = simulate_dataset(study_from("similarity", tmp_path, changes), 12, model="guess")
    n_studies, n_stated, rng = 200 if FULL_SWEEPS else 3, 0, np.random.default_rng(0)

    def at_random(session):
        usual = rng.integers(3, 8)
        responses = [
            replace(given, value=str(usual + rng.integers(-2, 3)))
            if given.value.isdigit()
            else given
            for given in session.responses
        ]
        return replace(session, responses=responses)

    for _ in range(n_studies):
        null = replace(dataset, sessions=list(map(at_random, dataset.sessions)))
        findings = findings_of(fit(null, ["guess"], jobs=1))
        assert any("stress" in text for text in findings)
        n_stated += any(text.startswith("Rated similarity in") for text in findings)
    print(f"stated in {n_stated} of {n_studies}")
    assert n_stated <= 0.05 * n_studies + 2 * (0.05 * 0.95 * n_studies) ** 0.5


@pytest.mark.parametrize("r", [1, 2])
@pytest.mark.parametrize("model", ["gcm", "prototype"])
@pytest.mark.parametrize("shared_unit", [None, True])
def test_a_shared_unit_keeps_the_shape_of_the_space(shared_unit, model, r):
    """With one example of each category, both models compare the last item with those two."""
    items = np.array([[0, 0], [10, 1], [3, 0.9]])
    design, trials = make_trials(items, [0, 1, -1])
    design = design.model_copy(update={"shared_unit": shared_unit})
    made = design, Trials(Space.of(design), trials.features, trials.context, trials.label)
    gaps = np.abs(items[:2] - items[2]) / ([10, 10] if shared_unit else [10, 1])
    similarity = np.exp(-8 * (0.5 * (gaps**r).sum(axis=1)) ** (1 / r))
    found = predictions(made, model, c=8, r=r)[-1, 0]
    assert found == pytest.approx(similarity[0] / similarity.sum(), abs=1e-6)
    assert (found > 0.5) == bool(shared_unit)


def test_unequal_stretching_is_warned_of_until_the_design_decides(tmp_path, sortal):
    folder = study_from("similarity", tmp_path / "study", {"dimensions.frequency.range": [0, 400]})
    simulate(folder, 2, jobs=1)
    for shared_unit, words in ((None, "each to a range of 1"), (True, "all by one factor")):
        edit(folder, {"shared_unit": True} if shared_unit else {})
        ran = sortal("fit", folder, "--only-models", "--model", "prototype", "--jobs", 1)
        assert ("put shared_unit = true" in ran.out + ran.err) == (not shared_unit)
        assert words in report_text(report(folder, jobs=1))
