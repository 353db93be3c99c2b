"""Efficiencies, fits and recovery, through whole studies."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import edit, log_of, sit, snapshot, stop_at, study_from, text_of
from sortal.analysis import fit, predict, recover, report, report_tables, simulate
from sortal.analysis.commands.recover import saved_recovery
from sortal.analysis.fitting.options import FitOptions
from sortal.analysis.fitting.plan import plan_fits
from sortal.analysis.planning.recovery_section import recovery_section
from sortal.modeling.registry import from_source
from sortal.study import SortalError, import_files
from sortal.study.storage.folder import Study

pytestmark = pytest.mark.usefixtures("blank_figures")


def small_study(template, folder, n):
    simulate(study_from(template, folder), n, jobs=1)
    return folder


def test_learners_non_learners_and_those_who_stopped_are_told_apart(tmp_path):
    folder = study_from("shj", tmp_path, {"phases.0.max_trials": 64})
    sit(folder, "fast")
    sit(folder, "slow", right_from=19)
    sit(folder, "never", right_from=99)
    sit(folder, "quit", at_trial=stop_at(10))
    sit(folder, "absent", at_trial=stop_at(0))
    results = fit(folder, ["guess"], jobs=1)
    people = results.participants.set_index("participant").loc[
        ["fast", "slow", "never", "quit", "absent"]
    ]
    assert people["status"].tolist() == ["learner", "learner", "non-learner", "stopped", "stopped"]
    assert people["ttc"].fillna(0).tolist() == [32, 56, 65, 0, 0]
    assert people["censored_at"].fillna(-1).tolist() == [-1, -1, 64, 10, 0]
    # Where the person ended first, the observer went on through their plan.
    assert people["model_ttc"].fillna(0).tolist() == [40, 40, 40, 40, 0]
    assert people["efficiency"].tolist() == pytest.approx(
        [40 / 32, 40 / 56, 40 / 65, np.nan, np.nan], nan_ok=True
    )
    assert (
        results.fits.set_index("participant")
        .loc["absent", "note"]
        .startswith("Failed: 0 responses")
    )
    assert results.comparison["n_people"].tolist() == [4]

    edit(
        folder, {"analysis.ttc": "sliding", "exclude.min_accuracy": 0.3, "exclude.unfinished": True}
    )
    assert fit(folder, ["guess"], jobs=1).participants.set_index("participant")[
        "ttc"
    ].to_dict() == {"fast": 32, "slow": 51}


def test_every_phase_with_a_criterion_is_scored(tmp_path):
    phase = {"feedback": True, "max_trials": 64, "criterion": {"accuracy": 1.0}}
    folder = study_from(
        "shj", tmp_path, {"phases": [{"name": "first", **phase}, {"name": "again", **phase}]}
    )
    sit(folder, "1", right_from=3)
    results = fit(folder, ["guess"], jobs=1)
    (person,) = results.participants.itertuples()
    assert (person.accuracy_first, person.accuracy_again) == (13 / 16, 1)
    assert (person.ttc, person.model_ttc, person.ttc_again, person.model_ttc_again) == (
        16,
        16,
        8,
        8,
    )
    tables = report_tables(results)
    means = [tables[f"{name}_by_condition"]["mean_ttc"].item() for name in ("ttc", "ttc_2")]
    assert means == [16, 8]


def test_the_likelihood_is_that_of_the_predictions_at_the_estimates(tmp_path):
    folder = small_study("custom", tmp_path, 1)
    fits = fit(
        folder,
        ["alcove", "sustain"],
        values={"phi": 3},
        free=["determinism"],
        on="training",
        only_models=True,
        jobs=1,
    ).fits
    assert fits["model"].tolist() == ["alcove", "sustain"]
    for row in fits.itertuples():
        values = json.loads(row.parameters)
        log = pd.DataFrame(log_of(folder, row.participant)).query("feedback == '1'")
        predicted = predict(folder, row.model, values=values, jobs=1)[: len(log)]
        log_likelihood = np.log(
            np.where(log["response"] == "A", predicted["p_A"], predicted["p_B"])
        ).sum()
        k = 5 if row.model == "alcove" else 6
        assert (row.log_likelihood, row.aic, row.bic) == pytest.approx(
            (log_likelihood, 2 * k - 2 * log_likelihood, k * np.log(len(log)) - 2 * log_likelihood)
        )
        assert values.get("phi", 3) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "--model", "alcov"], "Did you mean 'alcove'"),
        (["fit", "--model", "observer"], "'x' is continuous. These do: rmc, context-rmc"),
        (["fit", "--set", "gama=1"], "Did you mean 'gamma'"),
        (["fit", "--set", "gamma=-1"], "from 0 up"),
        (["fit", "--set", "gamma"], "NAME=VALUE"),
        (["fit", "--set", "gamma=1", "--free", "gamma"], "both set and free"),
        (
            ["fit", "--model", "rmc:inference=gibbs", "--on", "training"],
            "only trials without feedback",
        ),
        (["fit", "--observer", "rmc:inference=gibbs"], "trial-by-trial"),
        (["fit", "--model", "missing.py"], "does not exist"),
        (["predict", "--model", "rmc", "--set", "alpha=1", "--set", "coupling=0.5"], "same thing"),
        (["predict", "--model", "rmc", "--set", "chains=2.5"], "whole number"),
        (["predict", "--model", "rmc", "--set", "inference=mcmc"], "Choose from"),
        (
            ["predict", "--model", "alcove", "--set", "lambda_w=1e200", "--jobs", 1],
            "learning rates",
        ),
        (["simulate", "--n", 0], "1 to 10,000"),
        (["recover", "--model", "sustain"], "does not suit"),
        (["power", "--cell", "systematic=100,20"], "Give each of these cells"),
        (["export", "."], "exists already"),
    ],
)
def test_a_bad_request_gets_one_message_and_changes_nothing(
    simulated, tmp_path, sortal, arguments, message
):
    folder = simulated("partitioning", tmp_path / "study")
    before = snapshot(folder)
    said = sortal(arguments[0], folder, *arguments[1:], status=2).err
    assert message in said
    assert said.count("\n") == 1
    assert snapshot(folder) == before


@pytest.mark.slow
def test_the_two_gammas(tmp_path):
    folder = study_from(
        "partitioning",
        tmp_path,
        {"factors.condition": ["systematic"], "items.shuffle_contexts": None},
    )
    for gamma in (0.001, 100):
        simulate(
            folder,
            6,
            model="context-rmc:inference=gibbs",
            values={"gamma": gamma, "determinism": 2},
            jobs=1,
        )
    people = fit(folder, ["context-rmc:inference=gibbs"], shrink=True).participants
    assert people["model_gamma"].nunique() == 1
    assert people["model_gamma"][0] == pytest.approx(0.08, abs=0.02)
    assert people["person_gamma"][:6].max() < people["person_gamma"][6:].min()
    assert (people["context_class"][:6] == "context-sensitive").sum() >= 5
    assert (people["context_class"][6:] == "context-insensitive").sum() >= 5
    assert people["efficiency"].notna().all()
    gammas = pd.read_csv(folder / "results" / "parameters.csv").query("parameter == 'gamma'")
    assert np.log(gammas["shrunk"]).std() < np.log(gammas["estimate"]).std()


@pytest.mark.slow
def test_particles_tell_small_from_large_gamma(tmp_path):
    changes = {
        "factors.condition": ["systematic"],
        "items.shuffle_contexts": None,
        "phases.0.criterion": None,
        "phases.0.max_trials": 160,
    }
    folder = study_from("partitioning", tmp_path, changes)
    for gamma in (0.01, 10):
        simulate(folder, 20, model="context-rmc", values={"gamma": gamma})
    people = fit(folder, ["context-rmc"], only_models=True).participants
    assert set(people["person_gamma_inference"]) == {"particles"}
    assert ((people["person_gamma"] > np.sqrt(0.01 * 10)) == (np.arange(40) >= 20)).mean() >= 0.85


@pytest.mark.slow
def test_results_depend_neither_on_jobs_nor_on_who_else_is_there(tmp_path):
    folders = [small_study("partitioning", tmp_path / name, 2) for name in ("one", "two", "alone")]
    for path in (folders[2] / "data").glob("subject-sim001*"):
        path.unlink()
    one, two, alone = (
        fit(folder, jobs=jobs) for folder, jobs in zip(folders, (1, 2, 1), strict=True)
    )
    assert snapshot(folders[0] / "results") == snapshot(folders[1] / "results")
    pd.testing.assert_frame_equal(
        alone.fits, two.fits[-4:].reset_index(drop=True), check_exact=True
    )
    assert alone.participants["person_gamma"][0] == one.participants["person_gamma"][1]


def test_only_what_changed_is_computed_again(tmp_path):
    folder = small_study("shj", tmp_path, 3)
    cache = folder / "results" / "cache"

    def new_work():
        before = {path: path.stat().st_mtime_ns for path in cache.glob("*.json")}
        results = fit(folder, ["guess", "rule"], jobs=1)
        return sum(
            before.get(path) != path.stat().st_mtime_ns for path in cache.glob("*.json")
        ), results

    assert (new_work()[0], new_work()[0]) == (12, 0)
    simulate(folder, 1)
    assert new_work()[0] == 4
    edit(folder, {"analysis.ttc": "sliding", "analysis.after_criterion": "error-free"})
    assert new_work()[0] == 4
    log = folder / "data" / "subject-sim001_data.csv"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:21]))
    count, results = new_work()
    assert (count, results.fits["n_trials"][0]) == (3, 20)
    for path in cache.glob("*.json"):
        path.write_text('{"result": [0.')
    pd.testing.assert_frame_equal(new_work()[1].fits, results.fits)


OWN_MODEL = """
from pathlib import Path
import numpy as np
from sortal.modeling import Model, Parameter

Path({mark!r}).touch()

class Fussy(Model):
    name = "fussy"
    parameters = [Parameter("p", 0.5, (0, 1))]

    def predict(self, trials, values, seed):
        if trials.label[0] == 1:
            raise ValueError("starts with B")
        return np.tile([values["p"], 1 - values["p"]], (len(trials), 1))
"""


@pytest.mark.slow
def test_a_users_model_fails_row_by_row_and_is_never_run_by_a_report(simulated, tmp_path):
    folder, mark = simulated("shj", tmp_path / "study"), tmp_path / "ran"
    (folder / "fussy.py").write_text(OWN_MODEL.format(mark=str(mark)))
    results = fit(folder, [folder / "fussy.py", "guess"], values={"lapse": 0}, only_models=True)
    fits = results.fits.set_index(["model", "participant"])
    failed = fits.loc["fussy", "note"].str.contains("starts with B")
    assert 0 < failed.sum() < 12
    assert fits.loc["fussy", "log_likelihood"][~failed].to_numpy() == pytest.approx(
        fits.loc["guess", "log_likelihood"][~failed], abs=1e-4
    )
    mark.unlink()
    from_source.cache_clear()  # or a second run of the file would leave no mark
    (folder / "results" / "fits.csv").unlink()
    report(folder)
    assert not mark.exists()
    assert (
        pd.read_csv(folder / "results" / "fits.csv")["log_likelihood"].notna().sum()
        == 24 - failed.sum()
    )


@pytest.mark.slow
def test_recovery_owns_up_to_its_flags_and_failed_fits(tmp_path, sortal):
    folder = study_from("custom", tmp_path)
    flags = ["--model", "guess", "--model", "gcm", "--n", 4, "--on", "transfer", "--jobs", 1]
    said = sortal("recover", folder, *flags).out
    assert "gcm's c" in said
    assert "8 of 16 fits failed" in said
    section = recovery_section(saved_recovery(Study(folder)))
    flagged, failed = (block.text for block in section.blocks[1:3])
    assert flagged == "Recovery was run with --on transfer." and "8 of 16 fits failed" in failed
    assert section.findings[0].text.startswith("In simulation, this design did not identify")


def imported_answers(folder, rows, **flags):
    columns = ["id", "cue", "label", "answer"]
    pd.DataFrame(rows, columns=columns).assign(source="simulated").to_csv(
        folder / "in.csv", index=False
    )
    flags |= {"participant": "id", "label": "label", "response": "answer", "nominal": "cue"}
    import_files(folder / "study", [folder / "in.csv"], **flags)
    return folder / "study"


def test_a_person_with_fewer_labels_than_the_study_is_named(tmp_path, sortal):
    rows = [(f"of{k}", n % k, "ABC"[n % k], "A") for k in (2, 3) for n in range(18)]
    warned = sortal("fit", imported_answers(tmp_path, rows), "--model", "gcm", "--shrink").err
    assert "never taught to of2." in warned
    assert "Shrinking needs 5 fits" in warned


def test_gibbs_says_that_it_cannot_weigh_probabilistic_labels(tmp_path):
    rows = [("x", n % 3, "AB"[(n % 3 == 0) ^ (n % 5 == 0)], "A") for n in range(30)]
    rows += [("x", n, "", "AB"[n == 0]) for n in range(3)]
    person = fit(imported_answers(tmp_path, rows), ["guess"], jobs=1).participants.iloc[0]
    assert "several labels" in person["note"]
    assert pd.isna(person["transfer_r2"])


def test_values_reach_the_fit_of_a_persons_gamma_and_settings_are_not_overruled(tmp_path):
    design = Study(study_from("partitioning", tmp_path)).design
    options = FitOptions(("guess",), {"alpha": "10"})
    plan = plan_fits(design, options, has_transfer=True)
    for (setup, _), inference in (
        (plan.person_gamma, "particles"),
        (plan.context_classes, "gibbs"),
    ):
        assert (setup.values["alpha"], setup.inference) == (10, inference)
    design = Study(edit(tmp_path, {"models.context-rmc.inference": "local-map"})).design
    assert plan_fits(design, FitOptions(), has_transfer=True).setups[-1].inference == "local-map"
    design = Study(edit(tmp_path, {"models.rmc.coupling": 0.3})).design
    with pytest.raises(SortalError, match="while coupling sets it"):
        plan_fits(design, FitOptions(("rmc",), free=("alpha",)), has_transfer=True)


@pytest.mark.slow
def test_recovery_names_what_the_design_cannot_identify(tmp_path):
    folder = study_from("shj", tmp_path, {"phases.0.criterion": None, "phases.0.max_trials": 200})
    # At a lapse of 1, nothing else can matter.
    found = recover(folder, ["guess", "observer:lapse=1", "rule:dimensions=d1"], n=24)
    assert found.unidentified == ["observer:lapse=1's determinism"]
    assert found.parameters.set_index("parameter").loc["bias_B", "rank_correlation"] > 0.9
    assert found.confusion.set_index("true_model").iloc[2, 2] > 0.7
    assert not (folder / "data").exists()
    simulate(folder, 1)
    fit(folder, ["guess"], only_models=True)
    assert "did not identify 1 of 4 parameters of 3 models" in text_of(report(folder))
    assert saved_recovery(Study(edit(folder, {"phases.0.max_trials": 96}))) is None


def test_a_seed_repeats_a_simulation(tmp_path):
    folders = [study_from("chips", tmp_path / name) for name in "abc"]
    for folder, seed, jobs in zip(folders, (5, 5, 6), (1, 2, 1), strict=True):
        simulate(folder, 3, seed=seed, jobs=jobs)
    assert snapshot(folders[0]) == snapshot(folders[1]) != snapshot(folders[2])


def test_set_reaches_the_observer_and_the_transfer_model_unless_meant_for_a_stranger(tmp_path):
    folder = small_study("custom", tmp_path, 2)

    def people(models, **options):
        return fit(folder, models, jobs=1, **options).participants

    plain = people(["guess"])
    assert not people(["guess"], values={"beta": 3})["model_clusters"].equals(
        plain["model_clusters"]
    )
    assert people(["sustain"], values={"beta": 3, "r": 2, "d": 5})["model_clusters"].equals(
        plain["model_clusters"]
    )
    assert people(["guess"], observer="limited-observer", values={"encoding": 0})[
        "model_censored"
    ].all()


def test_without_transfer_people_are_classed_against_a_model_blind_to_context(tmp_path):
    rng = np.random.default_rng(0)
    cue, context, coin = rng.integers(2, size=(3, 600))
    # The cue alone is right three times in four; with the context it is always right.
    rare = context & coin
    answers = {
        "uses it": cue ^ rare,
        "ignores it": cue ^ rng.permutation(rare),
        "always follows the cue": cue,
        "guesses": rng.integers(2, size=600),
    }
    trials = {"cue": cue, "context": rare, "label": cue ^ rare, "source": "simulated"}
    people = [pd.DataFrame(trials | {"id": who, "answer": given}) for who, given in answers.items()]
    pd.concat(people).to_csv(tmp_path / "in.csv", index=False)
    flags = {"participant": "id", "label": "label", "response": "answer", "nominal": "cue"}
    import_files(tmp_path / "study", [tmp_path / "in.csv"], context="context", **flags)
    classes = fit(tmp_path / "study", jobs=1).participants.set_index("participant")["context_class"]
    assert classes[list(answers)].tolist() == [
        "context-sensitive",
        "context-insensitive",
        "context-insensitive",
        "neither",
    ]
