import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, make_trials, predictions, rows_of
from oracles import networks
from sortal.analysis import predict
from sortal.modeling.responses.choice import best_guess_scores
from sortal.study import import_files

CHIPS = REFERENCE / "observer_chips.csv"
DEPENDENCIES = [
    f"{shape}_{quality}={relation}"
    for shape in ("octagon", "square")
    for quality, relation in (("size", "larger"), ("shade", "darker"))
]


@pytest.mark.parametrize(
    ("depends", "column"), [(DEPENDENCIES, "p_math"), ([], "p_math_no_dependencies")]
)
def test_the_reference_chips(tmp_path, sortal, depends, column):
    chips = pd.read_csv(CHIPS)
    chips.assign(answer=chips["category"]).to_csv(tmp_path / "p1.csv", index=False)
    folder = tmp_path / "study"
    import_files(
        folder, [tmp_path / "p1.csv"], participant="filename", label="category", response="answer",
        nominal=list(chips.columns[1:9]), depends=depends, block=24, accuracy=0.88, streak=2,
    )  # fmt: skip
    for model in ("observer", "limited-observer"):
        assert predict(folder, model)["p_math"].to_numpy() == pytest.approx(chips[column], abs=1e-9)
    if depends:
        sortal("fit", folder, "--model", "guess")
        (row,) = rows_of(folder / "results" / "participants.csv")
        assert (row["ttc"], row["model_ttc"], row["efficiency"]) == ("48", "72", "1.5")


@pytest.mark.parametrize("denominator", ["conditional", "printed"])
def test_limits_and_several_parents_against_plain_counting(denominator):
    rng = np.random.default_rng(0)
    x, labels = rng.integers([2, 3, 4], size=(80, 3)), rng.integers(-1, 3, size=80)
    made = make_trials(x, labels, nominal=(2, 3, 4), n_labels=3, parents={"d2": ("d0", "d1")})
    ours = predictions(
        made, "limited-observer", retention=0.9, encoding=0.4, denominator=denominator
    )
    expected = networks.observer(
        x, labels, (2, 3, 4), {2: [0, 1]}, 3, 0.9, 0.4, denominator == "printed"
    )
    assert ours == pytest.approx(expected, abs=1e-12)


def test_xor_needs_a_dependency():
    x = np.tile([[0, 0], [0, 1], [1, 1], [1, 0]], (10, 1))
    labels = x[:, 0] ^ x[:, 1]
    for parents, score in (({"d1": ("d0",)}, 4), (None, 0)):
        beliefs = predictions(make_trials(x, labels, nominal=(2, 2), parents=parents), "observer")
        assert (beliefs[np.arange(36, 40), labels[-4:]] > 0.8).sum() == score


def test_a_capacity_of_one_uses_only_the_diagnostic_dimension():
    x = np.random.default_rng(1).integers(2, size=(60, 3))
    limited = predictions(
        make_trials(x, x[:, 2], nominal=(2, 2, 2)), "limited-observer", capacity=1
    )
    alone = predictions(make_trials(x[:, 2:], x[:, 2], nominal=(2,)), "observer")
    assert limited[15:] == pytest.approx(alone[15:])


def test_a_tie_among_k_earns_a_kth():
    beliefs = np.array([[1 / 3] * 3, [0.4, 0.4, 0.2], [0.4, 0.4, 0.2], [0.1, 0.8, 0.1]])
    assert best_guess_scores(beliefs, np.array([2, 0, 2, 1])) == pytest.approx([1 / 3, 0.5, 0, 1])
