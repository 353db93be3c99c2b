"""The schema learner: what it is at the ends of its range, and what it explains."""

import numpy as np
import pandas as pd
import pytest
from helpers import make_trials, predictions, study_from
from sortal.analysis import simulate_dataset
from sortal.analysis.papers.classics.effects import EFFECTS, from_template
from sortal.analysis.papers.classics.table import shows_effect
from sortal.analysis.planning.sequences import predict_sequences
from sortal.modeling.replay import inner_states
from sortal.modeling.setups import set_up
from sortal.study import from_frame
from sortal.study.design.criterion import trials_to_criterion
from sortal.study.storage.creation import template_design

CHIPS = template_design("chips")
# Each exemplar departs from its prototype on one of the last three relations.
MEMBERS = [[1, 0, 1, 1], [0, 1, 0, 0], [1, 1, 0, 1], [0, 0, 1, 0], [1, 1, 1, 0], [0, 0, 0, 1]]


def run(experiment, model="schema", **values):
    return predict_sequences(set_up(CHIPS, [model], values)[0], experiment.sequences)


def test_at_one_end_of_its_range_it_is_the_limited_observer():
    shared, experiment = {"retention": 0.97, "encoding": 0.3}, from_template("chips", 3, 192)
    ours = run(experiment, notice=0, relation_encoding=1, **shared)
    for found, expected in zip(ours, run(experiment, "limited-observer", **shared), strict=True):
        assert found.probabilities == pytest.approx(expected.probabilities, abs=1e-12)


def test_when_every_member_is_noticed_the_schema_is_what_they_share():
    design, trials = make_trials(MEMBERS * 2, [0, 1] * 6, nominal=[2] * 4, relations=range(4))
    (setup,) = set_up(design, ["schema"], {"notice": 1, "caution": 2, "relation_encoding": 0})
    states = inner_states(setup, trials, 1)
    assert [states[f"in_schema_d{n}"][4] for n in range(4)] == [1, 0, 0, 1]
    assert [states[f"in_schema_d{n}"][6] for n in range(4)] == [1, 0, 0, 0]
    trust = np.array([2 / 4, 3 / 5, 4 / 6])
    assert setup.predict(trials, 1)[6::2, 0] == pytest.approx(trust + (1 - trust) / 2)


def test_the_papers_result_needs_slow_counting_and_the_schema_spares_a_relational_rule():
    effect = EFFECTS["Relations"]
    assert shows_effect("schema", "Relations")[0]
    assert not effect.is_shown(run(effect.experiment(), relation_encoding=1)).item()

    def errors_on_the_rule(**values):
        found = run(effect.experiment(), **values)
        ruled = (one for one in found if one.sequence.condition == "relational, deterministic")
        return 1 - np.mean([prediction.accuracy for prediction in ruled])

    assert errors_on_the_rule(notice=0) > 1.5 * errors_on_the_rule()


def test_only_relational_family_resemblance_makes_people_fail():
    rng, failed = np.random.default_rng(0), {}
    for prediction in run(from_template("chips", 12)):
        for scores in rng.random((25, 600)) < prediction.accuracy:
            ttc = trials_to_criterion(scores.tolist(), CHIPS.phases[0])
            failed.setdefault(prediction.sequence.condition, []).append(ttc is None)
    assert 0.1 < np.mean(failed.pop("relational, family")) < 0.35
    assert max(map(np.mean, failed.values())) < 0.03


def test_one_exception_undoes_a_relational_rule_and_not_a_featural_one():
    def cost_of_an_exception(relations):
        accuracies = []
        for odd in ([1, 0, 1, 1], [0, 1, 1, 1]):
            items, labels = [*MEMBERS * 10, odd, *MEMBERS], [0, 1] * 30 + [0] + [0, 1] * 3
            made = make_trials(
                [[*row, 0] for row in items], labels, nominal=[2] * 5, relations=relations
            )
            accuracies.append(predictions(made, "schema", notice=1)[-6::2, 0].mean())
        return accuracies[0] - accuracies[1]

    assert cost_of_an_exception(range(4)) > 0.1 > 0.02 > cost_of_an_exception([4])


def test_it_plays_a_new_chip_study_and_not_an_older_one(tmp_path, sortal):
    unmarked = {
        f"dimensions.{name}.relation": None for name in ("larger", "darker", "above", "front")
    }
    older = study_from("chips", tmp_path / "older", unmarked)
    for template, model in (("chips", "schema"), (older, "limited-observer")):
        assert simulate_dataset(template, 1, jobs=1).sessions[0].record.origin["model"] == model
    assert (
        "relation = true" in sortal("simulate", older, "--n", 1, "--model", "schema", status=2).err
    )


@pytest.mark.parametrize("nominal", ["size", "size,above"])
def test_an_import_marks_relations(nominal):
    frame = pd.DataFrame(
        {"id": 1, "size": [1, 2], "above": ["y", "n"], "is": ["A", "B"], "said": "A"}
    )
    flags = {"participant": "id", "label": "is", "response": "said", "nominal": nominal}
    dimensions = from_frame(frame, relations="above", **flags).design.dimensions
    assert {name: found.relation for name, found in dimensions.items()} == {
        "size": False,
        "above": True,
    }
