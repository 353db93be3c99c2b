"""The classic experiments, as random sequences of trials, and what counts as showing each result.

The tests were fixed before any model was run on them. The most useful dimension always comes first,
because ATRIUM's rule is on the first by default.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ....modeling.compiled import Floats, Mask
from ....modeling.trials import Space, Trials
from ....study.design.phases import Phase
from ....study.design.schema import Design, Dimension
from ....study.seeds import random_stream
from ....study.storage.creation import template_design
from ...planning.sequences import Prediction, TrialSequence, planned_sequence
from ..layout import context_effect

MARGIN = 0.02


class Experiment(NamedTuple):
    design: Design
    sequences: list[TrialSequence]


@cache
def from_template(template: str, n_orders: int, length: int | None = None) -> Experiment:
    design = template_design(template)
    sequences = [
        planned_sequence(design, condition, seed, length=length)
        for condition in design.conditions
        for seed in range(n_orders)
    ]
    return Experiment(design, sequences)


def partitioning(n_orders: int = 3) -> Experiment:
    design, sequences = from_template("partitioning", n_orders)
    return Experiment(design, [s for s in sequences if s.condition == "systematic"])


def _two_dimensional(labels: Sequence[str], *ranges: tuple[float, float]) -> Design:
    dimensions = {
        name: Dimension(kind="continuous", range=ends)
        for name, ends in zip("xy", ranges, strict=True)
    }
    phases = (Phase(name="training", feedback=True),)
    return Design(
        format=1, name="Classic", labels=tuple(labels), dimensions=dimensions, phases=phases
    )


def _in_blocks(
    design: Design,
    condition: str,
    items: Sequence[tuple[float, float, int]],
    n_blocks: int,
    n_orders: int,
) -> list[TrialSequence]:
    """An item is (x, y, label). Those labelled -1 are tested once, after the training blocks."""
    table = np.array(items)
    labels = table[:, 2].astype(np.int64)
    trials = Trials(Space.of(design), table[:, :2], np.zeros_like(labels), labels)
    training, test = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
    orders = (
        np.concatenate([*(rng.permutation(training) for _ in range(n_blocks)), test])
        for rng in (random_stream(seed, "classic") for seed in range(n_orders))
    )
    return list(map(TrialSequence(condition, trials).reordered, orders))


# Erickson and Kruschke's (1998) ten heights and ten positions, as people see their spacing.
_HEIGHTS = (0, 0.657, 1.272, 2.224, 2.807, 3.53, 4.24, 4.962, 5.555, 6.131)
_POSITIONS = (0, 0.997, 1.832, 3.071, 4.092, 5.017, 5.978, 7.243, 8.117, 8.988)
_RULES_HEIGHT = 3.1378
EXCEPTION, TALL = 3, 1  # the labels that the probes compete between
PROBES = ((7, 7), (9, 9), (9, 0))  # the exception, the corner beyond it, and the other corner


@cache
def rule_and_exceptions() -> Experiment:
    """The ranges are ten units wide, as ATRIUM's published values need, and centre its rule."""
    design = _two_dimensional(
        ["short", "tall", "low", "high"], (_RULES_HEIGHT - 5, _RULES_HEIGHT + 5), (0, 10)
    )
    short = [(4, 1), (1, 4), (3, 5), (2, 7), (4, 8)]
    levels = [(h, p, 0) for h, p in short] + [(9 - h, 9 - p, TALL) for h, p in short]
    levels += [(2, 2, 2), (7, 7, EXCEPTION), *((h, p, -1) for h, p in PROBES)]
    items = [(_HEIGHTS[h], _POSITIONS[p], label) for h, p, label in levels]
    return Experiment(design, _in_blocks(design, "", items, 29, 8))


@cache
def filtration() -> Experiment:
    """Kruschke's (1993) eight items lie on a ring, which is split along an axis or a diagonal."""
    design = _two_dimensional("AB", (0, 3.1), (0, 3.1))
    ring = [(0, 0.83), (0, 2), (1, 0), (1, 3.06), (1.95, 0), (1.95, 3.06), (3.11, 0.83), (3.11, 2)]
    splits = {"filtration": (0, 0, 0, 0, 1, 1, 1, 1), "condensation": (0, 0, 0, 1, 0, 1, 1, 1)}
    sequences = []
    for name, labels in splits.items():
        items = [(x, y, label) for (x, y), label in zip(ring, labels, strict=True)]
        sequences += _in_blocks(design, name, items, 8, 12)
    return Experiment(design, sequences)


class Effect(NamedTuple):
    source: str
    test: str
    experiment: Callable[[], Experiment]
    is_shown: Callable[[list[Prediction]], Mask]  # for each parameter set


def _accuracy(predictions: list[Prediction], condition: str) -> Floats:
    means = [p.accuracy.mean(axis=1) for p in predictions if p.sequence.condition == condition]
    return np.asarray(np.mean(means, axis=0))


def _at_test(predictions: list[Prediction], **tags: str) -> Floats:
    """Mean probabilities for the test items with these tags, shaped (parameter sets, labels)."""
    means = []
    for (_, trials, plan), probabilities in predictions:
        tested = np.flatnonzero(trials.label < 0).tolist()
        rows = [row for row in tested if tags.items() <= plan[row].tags.items()]
        means.append(probabilities[:, rows].mean(axis=1))
    return np.asarray(np.mean(means, axis=0))


def _six_types(predictions: list[Prediction]) -> Mask:
    first, second, *middle, last = (
        _accuracy(predictions, kind) for kind in ("I", "II", "III", "IV", "V", "VI")
    )
    gaps = [first - second, second - np.max(middle, axis=0), np.min(middle, axis=0) - last]
    return np.asarray(np.min(gaps, axis=0) > MARGIN / 2)


def _five_four(predictions: list[Prediction]) -> Mask:
    first, second = (_at_test(predictions, item=item)[:, 0] for item in ("A1", "A2"))
    return np.asarray((second > first - MARGIN) & (first > 0.6))


def over_both_pairs(predictions: list[Prediction], symptoms: str) -> Floats:
    """Choices given these symptoms, averaged over the two pairs of diseases. A row, one for each
    parameter set, has the pair's common and rare disease, and then the other pair's."""
    first, second = (_at_test(predictions, symptoms=symptoms, pair=pair) for pair in "12")
    return (first + np.roll(second, 2, axis=1)) / 2


def _base_rates(predictions: list[Prediction]) -> Mask:
    shared, conflicting = (over_both_pairs(predictions, cues) for cues in ("I", "PC+PR"))
    leads = shared[:, 0] - shared[:, 1], conflicting[:, 1] - conflicting[:, 0]
    return np.asarray(np.minimum(*leads) > MARGIN)


def _exceptions(predictions: list[Prediction]) -> Mask:
    probes = np.mean([p.probabilities[:, -len(PROBES) :] for p in predictions], axis=0)
    exception, beyond, far = probes.swapaxes(0, 1)
    follows_rule = np.minimum(beyond[:, TALL], far[:, TALL]) > 0.5
    stays_near = beyond[:, EXCEPTION] - far[:, EXCEPTION] < 0.1
    return np.asarray((exception[:, EXCEPTION] > 0.5) & follows_rule & stays_near)


def _filtration(predictions: list[Prediction]) -> Mask:
    return _accuracy(predictions, "filtration") > _accuracy(predictions, "condensation") + MARGIN


def _relations(predictions: list[Prediction]) -> Mask:
    conditions = dict.fromkeys(sequence.condition for sequence, _ in predictions)
    accuracies = {condition: _accuracy(predictions, condition) for condition in conditions}
    hard, others = accuracies.pop("relational, family"), list(accuracies.values())
    gap = np.min(others, axis=0) - hard
    return np.asarray((gap > MARGIN) & (gap > np.ptp(others, axis=0)))


def _partitioning(predictions: list[Prediction]) -> Mask:
    return context_effect(predictions) > 0.1


EFFECTS = {
    "Six types": Effect(
        "Shepard, Hovland and Jenkins (1961); Nosofsky et al. (1994)",
        "Over 128 trials, accuracy falls from type I to II, to each of III, IV and V, and to VI, "
        "by over .01 at each step.",
        partial(from_template, "shj", 10, 128),
        _six_types,
    ),
    "5-4": Effect(
        "Medin and Schaffer (1978)",
        "At test, A1 is over .6 correct, and A2 is no more than .02 behind it, though A1 is the "
        "nearer to the prototype.",
        partial(from_template, "five-four", 12),
        _five_four,
    ),
    "Inverse base rate": Effect(
        "Kruschke (1996)",
        "The shared symptom alone favours the common disease, and the two conflicting ones the "
        "rare disease, each by over .02.",
        partial(from_template, "base-rate", 16),
        _base_rates,
    ),
    "Rule plus exception": Effect(
        "Erickson and Kruschke (1998)",
        "After 29 blocks the exception is over half correct. Both far corners follow the rule "
        "over half the time, and the one beyond the exception draws its label under .1 more often.",
        rule_and_exceptions,
        _exceptions,
    ),
    "Filtration": Effect(
        "Kruschke (1993)",
        "Over 64 trials, a split on one dimension is over .02 more accurate than a diagonal one.",
        filtration,
        _filtration,
    ),
    "Relations": Effect(
        "Kittur, Holyoak and Hummel (2006)",
        "Over 192 trials, relational family resemblance is less accurate than each other "
        "condition, by over .02 and by more than those differ among themselves.",
        partial(from_template, "chips", 3, 192),
        _relations,
    ),
    "Partitioning": Effect(
        "Navarro (2010)",
        "After systematic training, items beyond a boundary are called A over .1 more often in "
        "that boundary's context than in the other.",
        partitioning,
        _partitioning,
    ),
}
