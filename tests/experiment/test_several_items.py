"""Pairs, recognition, a second task and a phase's own responses, checked from their logs."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers import Scripted, edit, log_of, sit, stop_at, study_from
from sortal.analysis import fit
from sortal.study import load
from wider_studies import brief

ITEM = [f"d{number}" for number in range(1, 7)]


def logged(folder, participant="1", **script):
    person = sit(folder, participant, **script)
    return pd.DataFrame(log_of(folder, participant)), person


def shown_texts(person):
    return [caption.text for screen in person.screens for caption in screen.captions]


@pytest.mark.parametrize("how", ["trial", "second_task"])
def test_an_item_is_old_only_if_this_person_was_shown_it(tmp_path, how):
    changes = {
        "phases.0.max_trials": 5,
        "phases.1.second_task": None,
        f"phases.1.{how}": "recognition",
    }
    log, _ = logged(study_from("recognition", tmp_path / "study", changes))
    items = log[ITEM].sum(axis=1)
    is_test = log["phase"] == "test"
    wanted = np.where(items[is_test].isin(items[~is_test]), "old", "new")
    assert Counter(wanted) == {"old": 5, "new": 19}
    assert list(log["answer" if how == "trial" else "second_answer"][is_test]) == list(wanted)
    assert set(log["rating"][is_test]) == {"1"}


def test_items_stay_old_when_a_criterion_ends_training_early(tmp_path):
    changes = {"phases.0.block": 12, "phases.0.criterion": {"accuracy": 1.0}}
    log, _ = logged(study_from("recognition", tmp_path / "study", changes))
    assert Counter(log["second_answer"]) == {"": 12, "old": 12, "new": 12}


def test_similarity_pairs_every_two_items_and_then_exchanges_their_sides(tmp_path):
    log, _ = logged(study_from("similarity", tmp_path / "study", {"phases.0.max_trials": 64}))
    log = log[log["phase"] == "before"]
    pairs, items = list(zip(log["item"], log["item_2"], strict=True)), sorted(set(log["item"]))
    assert {tuple(sorted(pair)) for pair in pairs[:32]} == set(itertools.combinations(items, 2))
    assert set(pairs) == set(itertools.permutations(items, 2))
    assert list(log["pair"] == "within") == list(log["label"] == log["label_2"])


@pytest.mark.parametrize("same", ["item", "category"])
@pytest.mark.parametrize("shown", ["side by side", "in turn"])
@pytest.mark.parametrize("kind", ["same-different", "matching"])
def test_a_comparison_has_the_right_answer_half_of_the_time_each_way(tmp_path, kind, shown, same):
    trial = {"kind": kind, "shown": shown, "same": same, "correct": "Yes.", "wrong": "No."}
    folder = study_from("similarity", tmp_path / "study", {"phases.0.trial": trial, "analysis": {}})
    log, person = logged(folder, right_from=10)
    log, column = log[log["phase"] == "before"], "item" if same == "item" else "label"
    first, second = ("same", "different") if kind == "same-different" else ("left", "right")
    is_first = log[column] == log[f"{column}_2"]
    assert list(log["answer"]) == list(np.where(is_first, first, second)) and is_first.sum() == 16
    assert kind != "matching" or list(log[column] == log[f"{column}_3"]) == list(~is_first)
    assert same == "item" or not (log["item"] == log["item_2"]).any()
    assert list(log["correct"]) == ["0"] * 10 + ["1"] * 22
    assert [shown_texts(person).count(text) for text in ("No.", "Yes.")] == [10, 22]
    asked = next(screen for screen in person.screens if screen.trial)
    n_at_once = (2 if kind == "same-different" else 3) - (shown == "in turn")
    assert len({shape.x for shape in asked.scene}) == n_at_once


def test_the_stroop_task_is_scored_by_what_it_showed_and_can_exclude(tmp_path):
    folder = brief("dual-task", tmp_path / "study", {"exclude.min_second_task_accuracy": 0.8}, 192)
    log, person = logged(folder, right_from=100)
    digits = [s.scene for s in person.screens if len(s.scene) == 2 and hasattr(s.scene[0], "text")]
    incongruent = 0
    for (left, right), row in zip(digits, log.itertuples(), strict=True):
        is_left = {"value": left.text > right.text, "size": left.size > right.size}
        assert left.x < right.x and (left.text, right.text) == (row.left_digit, row.right_digit)
        assert row.second_answer == ("left" if is_left[row.second_asked] else "right")
        incongruent += is_left["value"] != is_left["size"]
    assert incongruent / 192 == pytest.approx(0.85, abs=0.08)
    assert list(log["second_correct"]) == ["0"] * 50 + ["1"] * 142
    sit(folder, "2")
    assert [session.participant for session in load(folder).sessions] == ["2"]


@pytest.mark.parametrize("template", ["recognition", "dual-task"])
def test_a_stop_before_any_response_repeats_none(tmp_path, template):
    folder = brief(template, tmp_path / "study", n_trials=2)
    n_responses = sit(folder, "whole").count
    for stop in range(n_responses):
        sit(folder, f"p{stop}", at_trial=stop_at(stop))
        assert sit(folder, f"p{stop}", resume=True, front_end=Scripted(stop)).count == n_responses
        scored = [row for row in log_of(folder, f"p{stop}") if row["second_answer"]]
        assert [(row["correct"], row["second_correct"]) for row in scored] == [("1", "1")] * 2


def test_feedback_comes_on_its_share_of_trials_and_in_its_conditions_words(tmp_path):
    trial = {"kind": "classification", "feedback_share": 0.25, "correct": "You win a point."}
    variant = [{"when": {"structure": "rule-based"}, "trial": trial}]
    folder = study_from("tones", tmp_path / "study", {"phases.0.by_condition": variant})
    for participant in "12":
        log, person = logged(folder, participant)
        is_partial = log["structure"][0] == "rule-based"
        told = log["taught"] != ""
        assert list(told.groupby(log["block"]).sum()) == [10 if is_partial else 40] * 4
        assert list(log["feedback"] == "1") == list(told) and set(log["correct"]) == {"1"}
        assert shown_texts(person).count("You win a point.") == 40 * is_partial


def staged(folder, phase):
    """Training, and then a second stage on the same items."""
    study_from("recognition", folder, {"analysis": {}, "phases.1.second_task": None})
    return edit(folder, {"phases.1.rating": None} | {f"phases.1.{k}": v for k, v in phase.items()})


def test_a_second_stage_has_its_own_labels_which_no_model_is_fitted_to(tmp_path):
    folder = staged(tmp_path / "study", {"feedback": True, "labels": ["X", "Y"]})
    items = pd.read_csv(folder / "items.csv", dtype=str).query("kind == 'old'")
    later = items.assign(phase="test", label=np.where(items["d1"] == "0", "X", "Y"))
    pd.concat([items.assign(phase="training"), later]).to_csv(folder / "items.csv", index=False)
    log, person = logged(folder)
    assert set(log["response"][log["phase"] == "test"]) == {"X", "Y"}
    assert {"F: X", "J: X"} & {part for text in shown_texts(person) for part in text.split("  ")}
    assert list(fit(folder, ["guess"], jobs=1).fits["n_trials"]) == [96]


def test_exposure_asks_nothing_and_teaches_nothing(tmp_path):
    log, person = logged(staged(tmp_path / "study", {"trial": {"kind": "exposure", "duration": 3}}))
    exposed = log[log["phase"] == "test"]
    assert set(exposed["asked"] + exposed["taught"] + exposed["response"]) == {""}
    assert sum(screen.seconds == 3 for screen in person.screens) == len(exposed) == 24


@pytest.mark.parametrize(
    ("template", "changes", "message"),
    [
        ("custom", {"phases.0.trial": "free-sorting"}, "cannot run free sorting yet"),
        ("custom", {"phases.0.trial": "selection"}, "cannot run self-directed selection yet"),
        ("custom", {"phases.0.trial": "mouselab"}, "features that the mouse reveals"),
        ("recognition", {"phases.0.second_task": "recognition"}, "no phase comes before it"),
        ("recognition", {"phases.1.trial": "recognition"}, "asks this already"),
        ("recognition", {"phases.1.second_task": "strop"}, "Did you mean"),
        ("similarity", {"phases.0.feedback": True}, "Set feedback = false"),
        ("tones", {"phases.0.trial": "same-different", "phases.0.feedback": False}, "in turn"),
        ("scanner", {"phases.0.timing": {"fixation": 1}}, "Set timing.deadline"),
        ("scanner", {"scanner.trigger": "f"}, "would count as a response"),
        ("scanner", {"phases.0.second_task": "stroop"}, "on a fixed schedule"),
        ("scanner", {"scanner.phases": "trainig"}, "Did you mean"),
    ],
)
def test_a_mistake_is_named_with_its_cure(tmp_path, sortal, template, changes, message):
    folder = study_from(template, tmp_path / "study", changes | {"analysis": {}})
    assert message in sortal("preview", folder, status=2).err


def test_mistakes_in_several_questions_or_trials_are_listed_together(tmp_path, sortal):
    questions = [{"name": name, "text": "?", "kind": "choice"} for name in ("one", "two")]
    for number, changes in enumerate(
        [{"questions": questions}, {"phases.0.feedback": True, "phases.2.feedback": True}]
    ):
        folder = study_from("similarity", tmp_path / str(number), changes)
        assert "2 mistakes:" in sortal("preview", folder, status=2).err
