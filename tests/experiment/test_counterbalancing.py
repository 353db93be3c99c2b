"""What is counterbalanced is balanced inside each group, whoever happens to come."""

import itertools
from collections import Counter

import numpy as np
import pytest
from helpers import sit, study_from
from scipy.stats import chi2_contingency
from sortal.analysis import simulate_dataset
from sortal.experiment.counterbalancing import counterbalance, williams_orders
from sortal.study.storage.creation import template_design
from sortal.study.storage.folder import Study
from sortal.study.storage.record import Slot
from whole_study import whole_study


def spread(values, n_choices):
    counts = Counter(values)
    return max(counts.values()) - min([*counts.values(), *[0] * (n_choices - len(counts))])


@pytest.mark.parametrize("count", range(2, 8))
def test_a_williams_square_balances_positions_and_neighbours(count):
    orders = williams_orders(count)
    assert all(sorted(order) == list(range(count)) for order in orders)
    assert spread((placed for order in orders for placed in enumerate(order)), count**2) == 0
    assert (
        spread(
            (pair for order in orders for pair in itertools.pairwise(order)), count * (count - 1)
        )
        == 0
    )


@pytest.mark.slow
def test_allocation_and_counterbalancing_hold_within_given_groups(tmp_path):
    folder = whole_study(tmp_path / "study")
    ages = np.random.default_rng(0).choice(["older", "younger"], 27, p=[0.3, 0.7]).tolist()
    for number, age in enumerate(ages):
        sit(folder, str(number), groups=[age])
    records = list(Study(folder).records().values())
    assert [record.slot.condition["age"] for record in records] == ages
    for n_so_far, age in itertools.product(range(8, 28), ("older", "younger")):
        in_group = [record for record in records[:n_so_far] if record.slot.condition["age"] == age]
        assert spread((record.slot.condition["told"] for record in in_group), 2) <= 1
        for told in ("yes", "no"):
            cell = [
                record.assignment for record in in_group if record.slot.condition["told"] == told
            ]
            facts = [
                (
                    a.names["A"],
                    a.problems[0]["rule"],
                    a.drawn_as["d1"],
                    a.turns["d1"],
                    a.turns["d2"],
                )
                for a in cell
            ]
            assert all(spread(column, 2) <= 1 for column in zip(*facts, strict=True))


def test_no_two_counterbalanced_things_go_together():
    design, facts = template_design("ageing"), []
    for place in range(600):
        assigned = counterbalance(design, 1, Slot(condition={"age": "older"}, place=place))
        first = assigned.problems[0]["type"]
        facts.append(
            (
                first,
                assigned.drawn_as["d1"],
                assigned.turns["d1"],
                assigned.turns["d2"],
                assigned.keys["A"],
            )
        )
    for first, second in itertools.combinations(zip(*facts, strict=True), 2):
        pairs = Counter(zip(first, second, strict=True))
        table = [[pairs[a, b] for b in set(second)] for a in set(first)]
        assert chi2_contingency(table).pvalue > 0.001


def test_type_one_is_not_always_the_shape(tmp_path):
    trials = simulate_dataset(study_from("shj", tmp_path), 36, model="guess", jobs=1).trials
    type_one = trials[(trials["type"] == "I") & (trials["label"] == "A")]
    looks = type_one.groupby("participant")["d1_shown"].agg(set)
    assert all(len(shown) == 1 for shown in looks)
    assert Counter(min(shown).partition(":")[0] for shown in looks) == dict.fromkeys(
        ("shape", "colour", "size"), 2
    )
