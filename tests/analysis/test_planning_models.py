"""`optimize`, `power --model` and `preview --model`."""

import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import edit, report_text, rows_of, snapshot, study_from, text_of, wait_for
from scipy.stats import binom
from sortal.analysis import optimize, power, report, simulate, simulate_dataset
from sortal.analysis.planning import model_power
from sortal.analysis.planning.optimizing import search
from sortal.analysis.planning.optimizing.variations import VARIATIONS
from sortal.analysis.planning.preregistration import preregistration
from sortal.analysis.planning.simulated_choices import (
    Rehearsal,
    SimulatedGroup,
    phase_lengths,
    typical_range,
)
from sortal.analysis.reporting.document import Text, blocks_in
from sortal.experiment.planning import plan_trials
from sortal.modeling import compiled
from sortal.modeling.estimation.likelihood import Answers
from sortal.modeling.estimation.population.fitting import fit_population
from sortal.modeling.parallel.workers import Workers
from sortal.modeling.responses.observed import Responses
from sortal.modeling.setups import set_up
from sortal.modeling.trials import Space, encode
from sortal.study import SortalError
from sortal.study.design.criterion import trials_to_criterion
from sortal.study.design.items import item_columns, items_for
from sortal.study.design.phases import Criterion, Phase
from sortal.study.seeds import derive_seed, random_stream
from sortal.study.storage.creation import template_design
from sortal.study.storage.folder import Study
from sortal.study.tables.table import format_columns

FIXED = ":attention_weights=fixed"
RIVALS = [f"gcm{FIXED}", f"prototype{FIXED}"]
SHORT = {"phases.0.max_trials": 27, "phases.0.criterion": None, "phases.1.max_trials": 16}
pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def brief(tmp_path, monkeypatch):
    """A short 5-4 study, and a search that is judged on fewer draws."""
    monkeypatch.setattr(search, "JUDGING_ORDERS", dict.fromkeys(search.JUDGING_ORDERS, 5))
    monkeypatch.setattr(search, "_FINAL_ORDERS", 2)
    monkeypatch.setenv("NUMBA_CACHE_DIR", compiled._cache_folder(""))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return study_from("five-four", tmp_path / "first", SHORT)


@pytest.mark.parametrize("pooled", [False, True])
def test_many_people_stop_where_each_would(pooled):
    criterion = Criterion(accuracy=0.8, streak=2, pooled=pooled)
    phase = Phase(name="learn", feedback=True, block=5, max_trials=43, criterion=criterion)
    is_right = np.random.default_rng(0).random((300, 43)) < 0.65
    expected = [trials_to_criterion(scores.tolist(), phase) or 43 for scores in is_right]
    assert phase_lengths(is_right, phase).tolist() == expected and len(set(expected)) == 8


@pytest.mark.parametrize("template", ["five-four", "ageing"])
def test_the_matrix_of_likelihoods_is_each_persons_own_on_the_session_that_they_had(template):
    design, rng = template_design(template), np.random.default_rng(0)
    true, fitted = set_up(design, ["alcove", "limited-observer"])
    people, points = typical_range(true, 16, rng), typical_range(fitted, 4, rng)
    simulated = SimulatedGroup(design, design.groups[0], [(true, people)], 3, only_tests=False)
    at = fitted.at(
        {p.name: p.from_unit(unit) for p, unit in zip(fitted.free, points[2], strict=True)}
    )
    expected, lengths = np.zeros(16), set()
    for rehearsal, (cohorts,) in zip(simulated.rehearsals, simulated.cohorts, strict=True):
        for cohort in cohorts:
            shown = [
                trial for trial, kept in zip(rehearsal.plan, cohort.is_shown, strict=True) if kept
            ]
            probabilities = at.predict(encode(shown, Space.of(design)), 0)
            chosen = probabilities[np.arange(len(shown)), cohort.choices]
            expected[cohort.people] += np.log(chosen).sum(axis=1)
            lengths.add(len(shown))
    assert len(lengths) > 3
    assert simulated.log_likelihoods(fitted, points)[0, :, 2] == pytest.approx(expected, rel=1e-5)


def test_people_on_arrays_learn_as_those_in_whole_sessions_do():
    design = template_design("five-four")
    (setup,) = set_up(design, ["alcove"], {"lambda_a": 0.05, "lapse": 0})
    point = [[parameter.to_unit(setup.values[parameter.name]) for parameter in setup.free]]
    lengths = [
        cohort.is_shown.sum()
        for seed in range(20)
        for cohort in Rehearsal(design, {}, seed, only_tests=False).simulate(
            setup, np.repeat(point, 20, 0)
        )
        for _ in cohort.people
    ]
    whole = simulate_dataset("five-four", 40, model="alcove", values={"lambda_a": 0.05}, jobs=1)
    assert whole.people["n_trials"].mean() == pytest.approx(
        np.mean(lengths), abs=3 * np.std(lengths) / 40**0.5
    )


SEARCHABLE = {
    "labels": [
        "partitioning",
        "shj",
        "base-rate",
        "ageing",
        "recognition",
        "custom",
        "study-order",
    ],
    "test": ["partitioning", "five-four", "base-rate", "recognition", "custom"],
    "order": ["shj", "five-four", "base-rate", "weather", "ageing", "scanner"],
}


@pytest.mark.parametrize(
    ("vary", "template"), [(vary, name) for vary, names in SEARCHABLE.items() for name in names]
)
def test_any_design_that_a_search_reaches_reads_back_and_is_no_longer(template, vary, tmp_path):
    study = study_from(template, tmp_path / "study")
    first, rng = Study(study).design, np.random.default_rng(0)
    variation = VARIATIONS[vary](first, lambda row: False, False)
    design = variation.start
    for part in variation.parts[:2] * 6:
        design = variation.neighbour(design, part, rng)
    assert design != variation.start
    design = variation.finished(design)
    (study / "items.csv").write_text(format_columns(item_columns(design)), encoding="utf-8")
    for place, phase in enumerate(design.phases):
        settings = {"order": phase.order, "block": phase.block, "max_trials": phase.max_trials}
        edit(study, {f"phases.{place}.{name}": value for name, value in settings.items()})
        edit(study, {f"phases.{place}.max_run": None} if first.phases[place].max_run else {})
    edit(study, {"analysis.tests": []})
    written = Study(study).design
    assert written.item_rows == design.item_rows
    for condition in first.conditions[:2]:
        before, after = (plan_trials(one, condition, None, 1) for one in (first, written))
        assert len(after) == len(before)
        taught = {
            (*trial.features.values(), trial.context, trial.taught)
            for trial in after
            if trial.taught
        }
        assert first.items.probabilistic or len({item[:-1] for item in taught}) == len(taught)


@pytest.mark.slow
def test_a_search_keeps_its_limits_and_writes_a_study_that_says_how_it_was_chosen(brief, sortal):
    before, second = snapshot(brief), brief.with_name("second")
    models = [word for model in RIVALS for word in ("--model", model)]
    limits = ["--keep", "item=A1,B4,T3", "--balanced", "--min-accuracy", 0.6, "--rounds", 4]
    ran = sortal("optimize", brief, second, *models, *limits)
    assert "will take about" in ran.err and "never saw" in ran.out and "now a comment" in ran.out
    assert snapshot(brief) == before
    assert not list((brief.parent / "cache").rglob("*.json"))

    old, new = (Study(folder).design for folder in (brief, second))
    held = [row for row in old.item_rows if row.tags["item"] in ("A1", "B4", "T3")]
    assert all(row in new.item_rows for row in held) and new.item_rows != old.item_rows
    taught = items_for(new, new.phases[0], {})
    assert sorted(pd.Series([row.label for row in taught]).value_counts()) == [4, 5]
    assert len({str(row.features) for row in new.item_rows}) == 16
    assert "# [consent]" in (second / "study.toml").read_text(encoding="utf-8")
    gains = pd.read_csv(second / "results" / "optimize" / "tables" / "gain.csv")
    assert gains["low"][0] > 0 and len(gains) == 3
    assert "The new design" in text_of(second / "results" / "optimize.html")

    chosen = "A search by simulation chose the category structure"
    assert any(chosen in text.text for text in blocks_in(preregistration(Study(second)), Text))
    simulate(second, 2, jobs=1)
    written = report_text(report(second, jobs=1))
    assert chosen in written and "edited after" not in written
    edit(second, {"phases.0.order": "blocked"})
    assert "edited after" in str(preregistration(Study(second)))


def test_a_search_for_a_parameter_finds_the_test_that_reveals_it(brief, tmp_path):
    """A criterion shows only in items that lie near it."""
    rows = ["phase,x,label", "training,0,A", "training,100,B", *["transfer,0,"] * 16]
    (brief / "items.csv").write_text("\n".join(rows), encoding="utf-8")
    looks = {"kind": "rectangle", "features": {"height": {"dimension": "x"}}}
    changes = {"dimensions": {"x": {"kind": "continuous", "range": [0, 100]}}, "stimulus": looks}
    changes |= {"phases.0.block": 2, "phases.0.max_trials": 2, "analysis": {}, "counterbalance": []}
    found = optimize(
        edit(brief, changes),
        tmp_path / "second",
        ["unidimensional"],
        vary="test",
        parameters=["criterion"],
        rounds=6,
    )
    assert found.improved and found.gains["gain"][0] > 0.3
    tested = [float(row["x"]) for row in rows_of(tmp_path / "second" / "items.csv")[2:]]
    assert sum(25 < x < 75 for x in tested) >= 4


def test_a_users_copy_of_a_model_gives_half_and_no_gain(brief, tmp_path):
    code = "from sortal.modeling.models.delta.model import Delta\nclass Twin(Delta): name = 'twin'"
    (tmp_path / "twin.py").write_text(code, encoding="utf-8")
    models = ["delta", str(tmp_path / "twin.py")]
    found = optimize(brief, tmp_path / "second", models, vary="order", rounds=1)
    assert not found.improved and set(found.gains["after"]) == {0.5}
    assert "The design is kept" in text_of(found.report)
    for name in ("study.toml", "items.csv"):
        assert (tmp_path / "second" / name).read_bytes() == (brief / name).read_bytes()


# A process that was started in the background inherits a deaf ear to Ctrl-C.
INTERRUPTIBLE = """
import signal, sortal.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
sortal.cli.main()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_an_interrupted_search_writes_nothing_and_goes_on_to_the_same_design(brief, tmp_path):
    second, searches = tmp_path / "second", tmp_path / "cache" / "sortal" / "searches"
    flags = ["--model", "guess", "--model", "rule", "--jobs", "1", "--rounds", "900"]
    command = [sys.executable, "-c", INTERRUPTIBLE, "optimize", brief, second, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: len(list(searches.rglob("*.json"))) > 30)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode
        finally:
            process.kill()
    assert not second.exists()
    kept = {path: path.stat().st_mtime_ns for path in searches.rglob("*.json")}
    performed, perform = [], search.Task.perform
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            search.Task, "perform", lambda task: performed.append(task.key()) or perform(task)
        )
        resumed = optimize(brief, second, ["guess", "rule"], rounds=2, jobs=1)
    assert performed and not {path.stem for path in kept} & {*performed}
    afresh = optimize(brief, tmp_path / "third", ["guess", "rule"], rounds=2, jobs=1)
    assert resumed.gains.equals(afresh.gains)


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        ("five-four", {"models": ["gcm"]}, "--parameter. Choose from: c, gamma"),
        ("five-four", {"parameters": ["c"]}, "either separates"),
        ("five-four", {"models": ["gcm"], "parameters": ["gama"]}, "Did you mean 'gamma'"),
        ("five-four", {"vary": "lables"}, "Did you mean 'labels'"),
        ("five-four", {"keep": ["item=Z9"]}, "holds no item"),
        ("five-four", {"keep": ["phase=training"]}, "holds every item"),
        ("five-four", {"rounds": 5000}, "1 to 1,000"),
        ("five-four", {"min_accuracy": 80}, "such as 0.8"),
        ("five-four", {"models": ["all"]}, "the limit is 8"),
        ("five-four", {"target": "first/inner"}, "untouched"),
        ("five-four", {"target": "."}, "exists already"),
        ("shj", {"vary": "test"}, "has none"),
        ("weather", {}, "probabilistic"),
        ("partitioning", {"vary": "order"}, "cannot go with shuffle_contexts"),
        ("chips", {}, "listed under"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused_at_once(template, options, cause, tmp_path):
    study, options = (
        study_from(template, tmp_path / "first"),
        {"models": RIVALS, "target": "new"} | options,
    )
    with pytest.raises(SortalError, match=cause):
        optimize(study, **options | {"target": tmp_path / options["target"]})
    assert [path.name for path in tmp_path.iterdir()] == ["first"]


def test_power_matches_exact_sums_and_is_half_for_a_copy(tmp_path):
    """With no free parameter, a study's evidence is that of its number of A responses."""
    study = study_from("five-four", tmp_path / "study", SHORT)
    models = ["guess:bias_B=1", "guess:bias_B=1.3"]
    found = power(study, models=models, sizes=[3, 8], jobs=1).power
    for row in found[found["true_model"] == models[0]].itertuples():
        n_trials = 43 * row.n
        counts = np.arange(n_trials + 1)
        lead = binom.logpmf(counts, n_trials, 0.5) - binom.logpmf(counts, n_trials, 1 / 2.3)
        chances = binom.pmf(counts, n_trials, 0.5)
        assert row.p_right == pytest.approx(chances[lead > 0].sum(), abs=0.05)
        assert row.p_named_right == pytest.approx(chances[lead >= 3].sum() * (row.n >= 6), abs=0.06)
    saved = rows_of(study / "results" / "model_power.csv")
    assert list(saved[0])[:4] == ["n", "true_model", "p_right", "p_wrong"] and len(saved) == 4

    copies = power(study, models=["guess", "guess"], sizes=[8], simulations=50, jobs=1).power
    assert set(copies["p_right"]) == {0.5} and set(copies["p_named_wrong"]) == {0}


@pytest.mark.slow
def test_the_quick_evidence_is_that_of_a_population_fit(tmp_path):
    design = Study(study_from("five-four", tmp_path / "study", SHORT)).design
    true, fitted = set_up(design, ["delta", RIVALS[1]])
    quick = model_power._evidence(design, true, fitted, False, [8], 20, 1)["by_size"][0]
    members = random_stream(1, "studies", 8).multinomial(8, np.full(2048, 1 / 2048), (20, 1))[0, 0]
    people = []
    for person in np.repeat(np.arange(2048), members):
        seed = derive_seed(1, "power", 0, int(person) // 128)
        points = typical_range(true, 128, random_stream(seed))
        simulated = SimulatedGroup(design, {}, [(true, points)], seed, only_tests=False)
        trials = encode(simulated.rehearsals[0].plan, Space.of(design))
        choices = simulated.cohorts[0][0][0].choices[person % 128]
        people.append([Answers(trials, Responses(choices), np.arange(43))])
    with Workers(1) as workers:
        slow = fit_population(workers, fitted, people, np.empty((8, 0)), 1)
    assert quick[0] == pytest.approx(slow["log_evidence"], abs=0.3)


def test_a_preview_shows_where_models_disagree(tmp_path, sortal):
    study = study_from("five-four", tmp_path / "study")
    sortal("preview", study, "--model", "gcm", "--model", "prototype")
    assert "differ most on the item A2" in text_of(study / "results" / "preview.html")
    table = pd.read_csv(study / "results" / "preview" / "tables" / "predictions.csv")
    tested = table[table["phase"] == "transfer"].set_index("item")
    assert len(tested) == 16
    # The classic contrast: exemplars favour A2, and prototypes A1.
    assert tested["GCM"]["A2"] > tested["GCM"]["A1"]
    assert tested["Prototype model"]["A2"] < tested["Prototype model"]["A1"]
