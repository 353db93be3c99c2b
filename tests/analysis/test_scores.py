"""Error efficiency and the effect of context, against counts made by hand."""

import numpy as np
import pandas as pd
import pytest
from oracles import networks
from scipy import stats
from sortal.analysis import fit, report_tables, simulate_dataset
from sortal.study import from_frame

ROLES = {"participant": "id", "label": "label", "response": "answer"}


def test_error_efficiency_needs_no_criterion_and_counts_misses_and_ties():
    rng = np.random.default_rng(0)
    cues = rng.integers(2, size=(40, 2))
    labels = np.where(np.arange(40) < 32, cues[:, 0], -1)
    answers = {
        "flawless": cues[:, 0].tolist(),
        "careless": [None] * 3 + (1 - cues[3:5, 0]).tolist() + cues[5:, 0].tolist(),
    }
    trials = pd.DataFrame(
        {"id": who, "a": a, "b": b, "label": None if label < 0 else label, "answer": answer}
        for who, given in answers.items()
        for (a, b), label, answer in zip(cues, labels, given, strict=True)
    )
    people = fit(from_frame(trials, nominal="a,b", **ROLES), ["guess"], jobs=1).participants
    right = networks.observer(cues, labels, [2, 2], {}, 2)[np.arange(32), labels[:32]]
    expected = np.sum(np.where(np.isclose(right, 0.5), 0.5, right < 0.5))
    assert people["errors"].tolist() == [5, 0]
    assert people["model_errors"].tolist() == [expected] * 2
    assert people["error_efficiency"].tolist() == pytest.approx(
        (expected + 0.5) / np.array([5.5, 0.5])
    )


@pytest.fixture(scope="module")
def partitioning():
    return simulate_dataset("partitioning", 12, model="alcove", jobs=1)


def test_the_effect_of_context_is_that_on_items_beyond_a_boundary(partitioning):
    beyond = partitioning.trials.query("area in ('above', 'below')")
    at_home = (beyond["area"] == "above") == (beyond["context"] == "upper")
    shares = (beyond["response"] == "A").groupby([beyond["participant"], at_home]).mean().unstack()
    results = fit(partitioning, ["guess"], only_models=True, jobs=1)
    people = results.participants
    assert people["context_effect"].tolist() == pytest.approx(
        (shares[True] - shares[False]).tolist()
    )
    assert set(people["context_items"]) == {10}
    table = report_tables(results)["context_effect"].set_index("condition")
    for condition, group in people.groupby("condition"):
        test = stats.ttest_1samp(group["context_effect"], 0)
        found = table.loc[condition, ["t", "p", "low", "high"]].tolist()
        assert found == pytest.approx([test.statistic, test.pvalue, *test.confidence_interval()])


@pytest.mark.parametrize(("strategy", "effect"), [("partitions", 1), ("ignores", 0)])
def test_imported_people_who_all_do_the_same_are_still_tested(partitioning, strategy, effect):
    trials = partitioning.trials.query("condition == 'systematic'").copy()
    trials = pd.concat([trials, trials.assign(participant=trials["participant"] + "b")])
    offset = trials["y"] - trials["x"]
    outside = (
        np.where(trials["context"] == "upper", offset, -offset)
        if strategy == "partitions"
        else offset.abs()
    )
    trials["answer"] = np.where(outside > 20, "A", "B")
    flags = ROLES | {"participant": "participant", "continuous": "x,y", "context": "context"}
    results = fit(from_frame(trials, **flags), ["guess"], only_models=True, jobs=1)
    assert set(results.participants["context_effect"]) == {effect}
    assert set(results.participants["context_p"]) == {0.5**10 if effect else 1}
    assert report_tables(results)["context_effect"]["partitions"].tolist() == [bool(effect)]
