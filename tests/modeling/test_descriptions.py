"""Every parameter and setting is described, and `sortal models NAME` shows it."""

import json
import re
from dataclasses import asdict, replace

import pytest
from helpers import edit, study_from
from pydantic import TypeAdapter
from random_cases import MODELS, random_case
from sortal.modeling import Parameter
from sortal.modeling.setups import all_parameters


def on_one_line(text):
    return " ".join(text.split())


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", [0, 1], ids=["mixed", "nominal"])
def test_every_parameter_and_setting_is_described_and_shown(model, seed, sortal):
    setup, trials, _ = random_case(model, seed, 12)
    assert type(setup.model).__doc__
    page = on_one_line(sortal("models", setup.model_name).out)
    parameters = all_parameters(setup.model, trials.space, setup.values)
    for declared in [*parameters, *setup.model.settings_for(trials.space)]:
        assert len(declared.description.split()) >= 3, declared.name
        # These are named after the design's own dimensions, labels and contexts.
        if not declared.name.endswith(("_0", "_1", "_d0", "_d1", "_d2", "_context")):
            assert f" {declared.name} {declared.description} " in page


def test_a_page_gives_defaults_ranges_and_what_is_fitted(sortal):
    page = on_one_line(sortal("models", "atrium").out)
    fitted, fixed, settings = re.split("Parameters that are fixed|Settings, which", page)
    assert "Default 0.0754; a fit searches 0.002 to 0.8 (log scale); can be from 0 up." in fitted
    assert "Default 1; can be 1 (x) or 2 (y)." in fitted
    assert "Default 135; a fit searches 0 to 180; can be anything. Only with rules=gated." in fixed
    assert "Default single; can be single or gated." in settings


def test_a_page_has_the_parameters_of_the_other_responses_that_the_model_can_fit(sortal):
    times, recognition, *_ = on_one_line(sortal("models", "gcm").out).split("that come with")[1:]
    assert times.startswith(" --rt: t0 ") and times.count("Fitted only with --free.") == 2
    assert recognition.startswith(" --also recognition: old_gamma ")
    page = sortal("models", "alcove").out
    assert "rt_threshold" in page and "old_gamma" not in page


def test_a_study_gives_its_own_names_and_defaults(tmp_path, sortal):
    study = edit(study_from("partitioning", tmp_path / "study"), {"models.gcm.c": 7})
    page = on_one_line(sortal("models", study, "gcm").out)
    assert "w_context The attention weight of context." in page
    assert "Default 7; a fit searches 0.3 to 100" in page
    assert "does not suit" in sortal("models", study, "sustain", status=2).err


def test_only_a_study_comes_before_a_model_of_its_name(tmp_path, monkeypatch, sortal):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gcm").mkdir()
    assert "Sensitivity" in sortal("models", "gcm").out
    study_from("shj", tmp_path / "alcove")
    listed = sortal("models", "alcove")
    assert "--model all fits" in listed.out and "sortal models alcove alcove" in listed.err
    assert "Specificity" in sortal("models", "alcove", "alcove").out


def test_an_unknown_name_gets_one_message(tmp_path, sortal):
    refused = sortal("models", "alcov", status=2)
    assert "There is no model or study 'alcov'. Did you mean 'alcove'?" in refused.err
    assert (refused.out, refused.err.count("\n")) == ("", 1)
    assert "is not a study" in sortal("models", tmp_path / "absent", status=2).err


def test_a_users_model_is_shown_with_or_without_descriptions(tmp_path, sortal):
    (tmp_path / "mine.py").write_text(
        """
from sortal.modeling import Model, Parameter
class Mine(Model):
    name = "prototype"
    parameters = [Parameter("a", 2, (1, 3)), Parameter("b", 1, (0, 4), description="Boldness.")]
    def predict(self, trials, values, seed): ...
""",
        encoding="utf-8",
    )
    page = on_one_line(sortal("models", tmp_path / "mine.py").out)
    assert page.startswith("prototype Parameters that are fitted")
    assert "a Default 2; a fit searches 1 to 3; can be from 0 up. b Boldness. Default 1;" in page


def test_a_parameter_can_be_given_and_stored_with_gives_way():
    parameter = Parameter("r", 1, (1, 2), gives_way=True)
    assert replace(parameter, free=False).defers_to_other_models
    stored = json.loads(json.dumps(asdict(parameter))) | {"gives_way": True}
    del stored["description"], stored["defers_to_other_models"]
    assert TypeAdapter(Parameter).validate_python(stored) == parameter
