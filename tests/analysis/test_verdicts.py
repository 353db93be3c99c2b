"""When a best model or a person's class is named, and in what words."""

import numpy as np
import pandas as pd
import pytest
from helpers import study_from
from sortal.analysis import fit, report, simulate, simulate_dataset
from sortal.analysis.commands.models import models_text
from sortal.analysis.fitting.fairness import differences
from sortal.analysis.fitting.individuals import comparison_table
from sortal.analysis.fitting.names import model_title, parameter_label
from sortal.analysis.fitting.verdict import verdict_on
from sortal.analysis.planning.recovery import _agreement
from sortal.analysis.reporting.document import Text, blocks_in
from sortal.analysis.topics import model_fits
from sortal.modeling.setups import set_up, suitable_models
from sortal.modeling.trials import Space
from sortal.study import SortalError, import_files
from sortal.study.storage.creation import TEMPLATES, template_design

pytestmark = pytest.mark.usefixtures("blank_figures")

STEADY = np.linspace(18, 22, 8)


def fits_with(leads, held_out=None, n_trials=100, sizes=(3, 2)):
    """For each person, the GCM is ahead of the prototype model by their lead in log likelihood."""
    rows = [
        {"run": run, "participant": str(run), "model": model, "n_free": size, "n_trials": n_trials}
        | {"log_likelihood": -60 + sign * lead, "held_out": -15 + sign * held}
        for run, (lead, held) in enumerate(
            zip(leads, leads if held_out is None else held_out, strict=True)
        )
        for model, size, sign in zip(("gcm", "prototype"), sizes, (1, 0), strict=True)
    ]
    fits = pd.DataFrame(rows).set_index("run")
    misfit = -2 * fits["log_likelihood"]
    return fits.assign(
        aic=misfit + 2 * fits["n_free"], bic=misfit + np.log(n_trials) * fits["n_free"]
    )


@pytest.mark.parametrize(
    ("fits", "best", "words"),
    [
        (
            fits_with(STEADY),
            "gcm",
            "35.4 a person below that of the prototype model, 95% CI [33.1, 37.7]",
        ),
        (fits_with(STEADY[:5]), "", "of 5 people, none can be called the best"),
        (fits_with([200, *[-1] * 7]), "", "did not reliably lead the prototype model by AIC"),
        (fits_with(STEADY, [1, -1] * 4), "", "the prototype model by held-out trials."),
        (fits_with(STEADY, [np.nan] * 8), "", "the prototype model by held-out trials."),
        (fits_with(STEADY, n_trials=12), "", "too few for the GCM (3 parameters)"),
    ],
)
def test_a_best_model_leads_reliably_on_every_criterion(fits, best, words):
    verdict = verdict_on(comparison_table(fits), fits, "training responses")
    assert (verdict.best, words in verdict.text, "--" in verdict.text) == (best, True, False)


@pytest.mark.parametrize(
    ("changes", "best", "words"),
    [
        ({}, "gcm", "led the prototype model by 20.0 ± 1.41"),
        ({"bic": [9, 2]}, "gcm", "BIC was lowest for the prototype model"),
        ({"log_evidence": [-10, -15]}, "", "does not tell the GCM and the prototype model apart"),
        ({"note": ["", "Rough."]}, "", "the prototype model is in doubt"),
        ({"log_evidence": [-10, np.nan]}, "", "the prototype model failed"),
    ],
)
def test_population_evidence_decides_where_there_is_any(changes, best, words):
    fits = fits_with(STEADY, n_trials=12)
    evidence = {"log_evidence": [-10, -30], "log_evidence_error": 1.0, "note": ""} | changes
    verdict = verdict_on(comparison_table(fits).assign(**evidence), fits, "training responses")
    assert (verdict.best, words in verdict.text) == (best, True)


def unlike(design, models):
    return differences(set_up(design, models), Space.of(design))


@pytest.mark.parametrize("template", TEMPLATES)
def test_no_template_handicaps_a_model(template):
    design = template_design(template)
    assert unlike(design, suitable_models(design)) == []


@pytest.mark.parametrize(("lead", "best"), [(-1, ""), (10, "gcm")])
def test_an_unlike_setting_is_told_and_cannot_make_a_winner(lead, best):
    design = template_design("dots")
    old = design.model_copy(update={"models": {"gcm": {"attention_weights": "fixed"}}})
    fits = fits_with(lead + STEADY / 100, STEADY, n_trials=300, sizes=(3, 19))
    comparison = comparison_table(fits)
    assert verdict_on(comparison, fits, "training responses").best == "gcm"
    verdict = verdict_on(comparison, fits, "training responses", unlike(old, ["gcm", "prototype"]))
    assert verdict.best == best
    assert "attention weights (fixed in the GCM, fitted in the prototype model)" in verdict.text


def test_a_parameter_held_in_one_rival_is_a_difference_but_a_version_is_not():
    design = template_design("shj")
    (difference,) = unlike(design, ["gcm", "prototype:lapse=0.5"])
    assert list(difference.states.values()) == ["fitted", "fixed at 0.5"]
    assert unlike(design, ["gcm", "gcm:recency=yes"]) == []


def test_names_read_as_words():
    assert (
        model_title("rule:per_context=yes:dimensions=x,y")
        == "the fixed rule for each context on x and y"
    )
    (gcm,) = set_up(template_design("dots"), ["gcm:attention_weights=fitted"])
    (weight,) = (parameter for parameter in gcm.free if parameter.name == "w_y7")
    assert parameter_label("w_y7", weight.description).split() == [
        "w_y7",
        "(the",
        "attention",
        "weight",
        "of",
        "y7)",
    ]


def test_the_report_and_its_appendix_give_one_verdict():
    data = simulate_dataset("five-four", 6, model="prototype", jobs=1)
    results = fit(data, ["prototype", "guess"], only_models=True, jobs=1)
    section, *_ = model_fits.TOPIC.sections(results.analysis)
    assert results.verdict.best == "prototype"
    assert [finding.text for finding in section.findings] == [results.verdict.text]
    assert results.verdict.text in [block.text for block in blocks_in([section], Text)]
    assert [block.name for block in section.exhibits] == ["fitted_transfer_1", "model_summary"]


@pytest.mark.parametrize(("rival", "is_told"), [("exit", True), ("delta", False)])
def test_criteria_that_depend_on_the_search_are_told(rival, is_told):
    dataset = simulate_dataset("five-four", 1, model="guess", jobs=1).filter(trials="trial <= 20")
    advice = fit(dataset, ["guess", rival], jobs=1).verdict.advice
    assert ("Do not rely on the AIC or BIC of EXIT." in advice) == is_told
    assert ("AIC" in advice) == is_told


def test_a_correlation_of_one_half_is_identified():
    people = pd.DataFrame(
        {"true": [1, 2, 3, 4, 5], "estimate": [1, 3, 5, 2, 4], "low": 0, "high": 9}
    )
    assert np.corrcoef(people["true"], people["estimate"])[0, 1] == pytest.approx(0.5)
    assert _agreement(people)["verdict"] == "rough"


def test_without_category_choices_no_model_suits_or_is_fitted(tmp_path):
    changes = {"phases.0.trial": {"kind": "observation"}, "phases.0.criterion": None}
    folder = study_from("shj", tmp_path, changes | {"phases.0.max_trials": 16})
    simulate(folder, 2, jobs=1)
    assert models_text(str(folder), None).startswith("No model suits")
    with pytest.raises(SortalError, match="no trial asks for a category"):
        fit(folder, ["gcm"], jobs=1)
    results = fit(folder, jobs=1)
    assert (len(results.participants), len(results.fits)) == (2, 0)
    assert "Model comparison" not in report(folder, jobs=1).read_text(encoding="utf-8")


def test_a_label_that_is_never_taught_is_told(tmp_path):
    cue = np.arange(40) % 2
    trials = {"cue": cue, "label": np.where(cue, "A", "B"), "source": "simulated"}
    said = np.where(np.arange(40) % 10, trials["label"], "C")
    pd.concat(pd.DataFrame(trials | {"id": who, "said": said}) for who in range(6)).to_csv(
        tmp_path / "in.csv", index=False
    )
    flags = {"participant": "id", "label": "label", "response": "said", "nominal": "cue"}
    import_files(tmp_path / "study", [tmp_path / "in.csv"], labels=["A", "B", "C"], **flags)
    assert "it guesses until every label is taught" in models_text(str(tmp_path / "study"), None)
    verdict = fit(tmp_path / "study", ["prototype", "guess"], only_models=True, jobs=1).verdict
    assert verdict.best == "" and "never gave the label “C”" in verdict.text


@pytest.mark.slow
def test_a_class_agrees_with_gamma_and_shuffled_contexts_give_none(tmp_path):
    changes = {"phases.0.criterion": None, "phases.0.max_trials": 40}
    folder = study_from("partitioning", tmp_path, changes)
    simulate(folder, 4, model="context-rmc", values={"gamma": 0.01}, jobs=1)
    people = fit(folder, ["context-rmc"], only_models=True, jobs=1).participants
    classes, is_shuffled = people["context_class"], people["condition"] == "randomized"
    assert set(classes[is_shuffled]) == {"neither"}
    assert people["p_sensitive"].isna().equals(is_shuffled)
    assert set(classes[people["person_gamma"] < 1].dropna()) <= {"context-sensitive", "neither"}
