"""Sampled items have the stated distributions, and orders obey their constraints."""

import itertools
from collections import Counter

import numpy as np
import pytest
from helpers import edit, study_from
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sortal.analysis import simulate_dataset
from sortal.experiment.planning import plan_trials
from sortal.stimuli.generators.base import Exemplar
from sortal.stimuli.generators.dots import RING_CHANCES, RINGS, bits_of, distorted
from sortal.stimuli.ordering import blocks_in_order, why_unorderable
from sortal.study.design.phases import Phase
from sortal.study.storage.creation import template_design
from sortal.study.storage.folder import Study

DIAGONAL = {"structure": "information-integration", "delay": "immediate"}
MEANS = {"A": [42.93, 57.07], "B": [57.07, 42.93]}
COVARIANCE = 9.192**2 * np.array([[1, 0.704], [0.704, 1]])


def points_of(trials, **facts):
    chosen = (trial for trial in trials if all(getattr(trial, k) == v for k, v in facts.items()))
    return np.array([list(trial.features.values()) for trial in chosen])


def test_every_matched_block_is_new_and_has_exactly_the_moments():
    trials = plan_trials(template_design("bounds"), DIAGONAL, None, 1)
    assert len({tuple(trial.features.values()) for trial in trials}) == 640
    for phase, block, label in itertools.product(("day1", "day2"), range(1, 5), "AB"):
        points = points_of(trials, phase=phase, block=block, label=label)
        assert points.mean(axis=0) == pytest.approx(MEANS[label], abs=1e-4)
        assert np.cov(points.T) == pytest.approx(COVARIANCE, abs=1e-3)


def test_unmatched_items_are_normal_and_the_likelier_label_is_right(tmp_path):
    changes = {
        "normal.match_moments": False,
        "normal.probabilistic": True,
        "normal.categories.3.frequency": 3,
    }
    design = Study(
        study_from(
            "bounds",
            tmp_path,
            changes
            | {"phases.0.max_trials": 16000, "phases.0.max_run": None, "phases.1.max_run": None},
        )
    ).design
    trials = [trial for trial in plan_trials(design, DIAGONAL, None, 1) if trial.phase == "day1"]
    assert Counter(trial.taught for trial in trials) == {"A": 4000, "B": 12000}
    deviations = points_of(trials, label="A") - MEANS["A"]
    distances = np.einsum("ij,jk,ik->i", deviations, np.linalg.inv(COVARIANCE), deviations)
    assert stats.kstest(distances, stats.chi2(2).cdf).pvalue > 0.01
    assert np.abs(deviations.mean(axis=0)).max() < 3 * 9.192 / 4000**0.5
    a, b = (stats.multivariate_normal(MEANS[k], COVARIANCE).pdf(points_of(trials)) for k in "AB")
    assert [trial.answer for trial in trials] == np.where(a > 3 * b, "A", "B").tolist()
    assert any(trial.answer != trial.taught for trial in trials)


@pytest.mark.parametrize("level", [level for level in RING_CHANCES if level])
def test_a_distortion_moves_dots_by_its_chances_and_states_its_uncertainty(level):
    chances = np.concatenate(
        [[p / len(ring)] * len(ring) for p, ring in zip(RING_CHANCES[level], RINGS, strict=True)]
    )
    assert [len(ring) for ring in RINGS] == [1, 8, 16, 75, 300]
    assert stats.entropy(chances, base=2) == pytest.approx(bits_of(RING_CHANCES[level]))
    moves = Counter(
        map(
            tuple,
            distorted(np.zeros((20000, 2)), RING_CHANCES[level], np.random.default_rng(0)).tolist(),
        )
    )
    shares = [sum(moves[cell] for cell in ring) / 20000 for ring in RINGS]
    assert shares == pytest.approx(RING_CHANCES[level], abs=0.012)


def test_old_dot_patterns_come_back_and_lie_nearest_their_own_prototype():
    design = template_design("dots")
    ours, theirs = (plan_trials(design, {"variability": "low"}, None, seed) for seed in (1, 2))

    def patterns(trials, phase, name):
        return {
            (t.label, *t.features.values())
            for t in trials
            if (t.phase, t.tags["pattern"]) == (phase, name)
        }

    old, prototypes = patterns(ours, "training", "old"), patterns(ours, "transfer", "prototype")
    assert len(old) == 12 and old == patterns(ours, "transfer", "old")
    assert not old & patterns(ours, "transfer", "new low")
    assert not prototypes & patterns(theirs, "transfer", "prototype")
    for label, *cells in old:
        assert (
            min(
                prototypes, key=lambda prototype: np.linalg.norm(np.subtract(prototype[1:], cells))
            )[0]
            == label
        )


def test_weather_is_scored_against_both_labels():
    trials = simulate_dataset("weather", 1, jobs=1).trials.query("role.isna()")
    cards = [f"card{number}" for number in range(1, 5)]
    assert [(trials.loc[trials[card] == "1", "taught"] == "sun").mean() for card in cards] == [
        0.2,
        0.4,
        0.6,
        0.8,
    ]
    for _, pattern in trials.groupby(cards):
        sunny = (pattern["taught"] == "sun").mean()
        assert set(pattern["answer"].fillna("")) == {
            "sun" if sunny > 0.5 else "rain" if sunny < 0.5 else ""
        }
    assert (trials["rewarded"] == (trials["response"] == trials["taught"])).all()
    scored = trials.dropna(subset="answer")
    assert (scored["correct"] == (scored["response"] == scored["answer"])).all()
    assert trials["correct"].isna().sum() == 12
    assert trials.query("card1 == card2 == '1' and card3 == card4 == '0'")["places"].nunique() == 2


def test_every_block_has_the_base_rates():
    trials = plan_trials(template_design("base-rate"), {}, None, 1)
    for block in range(1, 16):
        labels = Counter(
            trial.taught for trial in trials if (trial.phase, trial.block) == ("training", block)
        )
        assert labels == {"common1": 3, "common2": 3, "rare1": 1, "rare2": 1}


class Repeating:
    def __init__(self, labels):
        self.block = [Exemplar({"n": float(n)}, "", label, {}) for n, label in enumerate(labels)]

    def blocks(self, *_):
        return itertools.repeat(self.block)

    def ordered(self, phase, seed):
        blocks = blocks_in_order(self, phase, {}, None, seed)
        return list(itertools.islice(itertools.chain.from_iterable(blocks), phase.max_trials))


def longest_run(labels):
    return max((len(list(run)) for label, run in itertools.groupby(labels) if label), default=0)


@given(
    st.lists(st.sampled_from(["A", "A", "B", "C", ""]), min_size=1, max_size=6).filter(any),
    st.integers(1, 3),
    st.booleans(),
    st.integers(0, 99),
)
def test_a_limit_on_runs_holds_and_is_refused_only_if_it_cannot(labels, limit, is_repeated, seed):
    items, n_blocks = Repeating(labels), 12 if is_repeated else 1
    phase = Phase(name="p", feedback=False, max_trials=len(labels) * n_blocks, max_run=limit)
    can = any(
        longest_run(order * n_blocks) <= limit for order in set(itertools.permutations(labels))
    )
    assert (why_unorderable(items.block, phase) == "") == can
    if can:
        order = items.ordered(phase, seed)
        assert longest_run(item.label for item in order) <= limit
        for first in range(0, len(order), len(labels)):
            assert sorted(item.features["n"] for item in order[first : first + len(labels)]) == [
                *range(len(labels))
            ]


def test_fixed_blocked_and_interleaved_orders():
    items, firsts = Repeating("ABCABCABC"), set()

    def ordered(order, seed):
        return items.ordered(Phase(name="p", feedback=True, max_trials=27, order=order), seed)

    assert ordered("fixed", 0) == items.block * 3
    for seed in range(30):
        runs = [
            (k, len(list(run)))
            for k, run in itertools.groupby(e.label for e in ordered("blocked", seed))
        ]
        assert runs == runs[:3] * 3 and {n for _, n in runs} == {3}
        firsts.add(tuple(runs[:3]))
        assert longest_run(item.label for item in ordered("interleaved", seed)) == 1
    assert len(firsts) == 6


@pytest.mark.parametrize(
    ("template", "changes", "message"),
    [
        ("bounds", {"normal.categories.0.sd": [5, 20]}, "Widen that dimension's range"),
        ("bounds", {"normal.categories.0.mean": [5]}, "one for each dimension"),
        (
            "bounds",
            {"normal.categories.0.sd": None, "normal.categories.0.covariance": [[1, 2], [2, 1]]},
            "no distribution has this covariance",
        ),
        ("bounds", {"phases.0.block": 4}, "matching moments takes 3 items"),
        ("bounds", {"phases.0.block": 81}, "Use a multiple"),
        ("bounds", {"normal.match_moment": True}, "Did you mean 'match_moments'"),
        ("dots", {"dots.sets.0.distortion": 7}, "a level (0, 1, 2, 3, 4, 5, 6, 7.7)"),
        (
            "dots",
            {"dots.sets.0.distortion": [0.5, 0.2, 0.2, 0, 0]},
            "five chances that add up to 1",
        ),
        (
            "dots",
            {"dots.sets.5.phases": None, "phases.0.block": 15},
            "unrelated patterns have none",
        ),
        ("five-four", {"phases.0.order": "interleaved"}, "Use max_run = 2 or more"),
        ("base-rate", {"items.frequency": "time"}, "Did you mean 'times'"),
        (
            "weather",
            {"phases.0.criterion": {"accuracy": 0.8}, "phases.0.max_trials": 400},
            "two labels equally often",
        ),
    ],
)
def test_impossible_items_are_refused(tmp_path, sortal, template, changes, message):
    assert message in sortal("preview", edit(study_from(template, tmp_path), changes), status=2).err
