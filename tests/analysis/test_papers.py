"""`sortal reproduce`. It is slow, so only one test computes it."""

import pytest
from helpers import FULL_SWEEPS, real_data
from sortal.analysis import reproduce
from sortal.analysis.papers import navarro
from sortal.analysis.papers.classics.effects import EFFECTS
from sortal.analysis.planning.difficulty import observer_ttcs
from test_report import check_in_browser


@pytest.fixture
def small_illustrations(monkeypatch):
    """Shrinks the simulations that no verdict rests on, unless SORTAL_FULL_SWEEPS is set."""
    if not FULL_SWEEPS:
        monkeypatch.setattr("sortal.analysis.papers.classics.table.N_POINTS", 2)
        monkeypatch.setattr(navarro, "_GAMMAS", (2, 3, 4.5, 7))  # those around the tie
        monkeypatch.setattr(
            "sortal.analysis.papers.kittur.observer_ttcs",
            lambda design, observers, workers, _: observer_ttcs(design, observers, workers, 4),
        )


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.usefixtures("small_illustrations")
def test_the_papers_are_reproduced(tmp_path, monkeypatch, browser):
    monkeypatch.chdir(tmp_path)
    table = reproduce("papers", jobs=1)  # the example in its docstring
    verdicts = table.set_index("quantity")["verdict"]
    assert verdicts["γ at which the solutions tie"] == "calibrated"
    assert verdicts["P(four clusters), systematic context"] == "calibrated"
    assert verdicts["ALCOVE's context effect"] == "different"
    assert verdicts["Error degrees of freedom"] == "different"
    assert verdicts.filter(like="Squared deviation").tolist() == ["not checkable"] * 4
    assert len(list(tmp_path.rglob("*.svg"))) == 10
    check_in_browser(browser, tmp_path / "papers" / "reproduction.html")

    # With people's means, the models' results come from the cache.
    table = reproduce(
        "papers",
        nosofsky=real_data("nosofsky1994_means.csv"),
        kruschke=real_data("classic_results/inverse_base_rate_means.csv"),
        jobs=1,
    )
    verdicts = table.set_index("quantity")["verdict"]
    assert verdicts.filter(like="Squared deviation").tolist() == ["reproduced"] * 4


def test_only_the_deterministic_chip_conditions_have_a_perfect_cue():
    # The first label's prototype has the value 1, so a perfect cue never equals the label's index.
    has_perfect_cue = {
        (condition, bool((trials.label != trials.columns(["larger"]).T).all()))
        for condition, trials, _ in EFFECTS["Relations"].experiment().sequences
        if condition.startswith("relational")
    }
    assert has_perfect_cue == {("relational, deterministic", True), ("relational, family", False)}
