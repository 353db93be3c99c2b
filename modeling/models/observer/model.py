"""The ideal observer of Kittur, Holyoak and Hummel (2006), with the paper's equation numbers.

    C        a category. All are equally likely beforehand
    F_i      the stimulus's value on cue i
    parents  the stimulus's values on the dimensions that cue i `depends_on`
    n(...)   the number of earlier items, with feedback, that had all of these

A cue's `counts` are (labels, values), under one combination of its parents. Eq. 5 as printed
divides by n(C), and then does not sum to one; `denominator=printed` gives that form. The observer
guesses until it has seen every category (footnote 2).

The paper only proposes the limits of `limited-observer`, so their equations are ours.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from ...compiled import Floats
from ...model import PROPORTION, CompiledModel, Parameter, Setting, Values, Varied, set_table
from ...trials import Probes, Space, Trials, first_informed_trial, nominal_cues, with_probes
from ..networks import faded_sums
from . import kernel


def feature_likelihood(counts: Floats, n_given: Floats) -> Floats:
    """Eqs. 3 and 5: P(F | C, parents) = (n(F, C, parents) + 1) / (n(C, parents) + values)"""
    return np.asarray((counts + 1) / (n_given[:, None] + counts.shape[1]))


def category_posterior(likelihoods: Floats) -> Floats:
    """Eqs. 2 and 4: P(C | F) ∝ Π_i P(F_i | C, parents of i), for `likelihoods` of (cues, labels)"""
    joint: Floats = likelihoods.prod(axis=0)
    return np.asarray(joint / joint.sum())


def diagnosticity(counts: Floats) -> float:
    """Ours: the mutual information of the cue and the category, times the trials counted."""
    p = feature_likelihood(counts, counts.sum(axis=1))
    return float(counts.sum() * (p * np.log(p / p.mean(axis=0))).sum(axis=1).mean())


class Observer(CompiledModel):
    """It counts how often each feature has gone with each category, and combines the counts by
    Bayes' rule. It is the yardstick for efficiency."""

    family = "observer"
    name = "observer"
    needs_nominal_dimensions = True
    learns_from_inference = True
    waits_for_every_label = True
    settings: Sequence[Setting] = (
        Setting("denominator", "conditional", ("conditional", "printed"),
                description="For a dimension that depends on others: printed is the paper's Eq. 5, "
                "whose probabilities do not sum to one, and conditional corrects it."),
    )  # fmt: skip
    fitted_response_rules = ("determinism", "lapse")

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        codes, sizes = nominal_cues(trials)
        parents, is_printed = trials.space.parents, values.get("denominator") == "printed"
        is_relation = trials.space.is_relation
        rates = values.get("encoding", 1) * values.get("relation_encoding", 1) ** is_relation
        counts = [
            defaultdict[bytes, Floats](partial(np.zeros, (trials.n_labels, n))) for n in sizes
        ]
        beliefs = np.full((len(trials), trials.n_labels), 1 / trials.n_labels)
        for trial, (item, label) in enumerate(zip(codes, trials.label, strict=True)):
            current = [counts[cue][item[given].tobytes()] for cue, given in enumerate(parents)]
            if trial >= first_informed_trial(trials):
                information = [round(sum(map(diagnosticity, cue.values())), 11) for cue in counts]
                ranked = np.argsort(np.negative(information), kind="stable")
                likelihoods = []
                for cue in ranked[: int(values.get("capacity", len(sizes)))]:
                    tables = list(counts[cue].values()) if is_printed else [current[cue]]
                    n_given = np.sum(tables, axis=(0, 2))
                    likelihoods.append(feature_likelihood(current[cue], n_given)[:, item[cue]])
                beliefs[trial] = category_posterior(np.array(likelihoods))
            for table in (table for tables in counts for table in tables.values()):
                table *= values.get("retention", 1)
            for table, value, rate in zip(current, item, rates, strict=True) if label >= 0 else ():
                table[label, value] += rate
        return beliefs

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        is_printed = values.get("denominator") == "printed"
        return kernel.run(trials, is_printed, _limits(trials.space, values, varied))

    def has_similarity(self, space: Space, values: Values) -> bool:
        """Likelihoods cannot be compared between trials that use different dimensions."""
        return bool(values.get("capacity", math.inf) >= len(space.cues))

    def log_similarities(
        self, trials: Trials, probes: Probes, values: Values, varied: Varied, seed: int
    ) -> Floats:
        """log Π_i P(F_i | C, parents of i), the likelihood in Eqs. 2 and 4."""
        probed, rows = with_probes(trials, probes)
        tables, n_labels = probed.derived(kernel.tables_of), trials.n_labels
        taught = np.flatnonzero(probed.label >= 0)
        counted = np.zeros((len(trials), n_labels, tables.first[-1] + 1))
        places = np.column_stack([tables.group, tables.value, np.full(len(probed), -1)])[taught]
        counted[np.flatnonzero(trials.label >= 0)[:, None], probed.label[taught, None], places] = 1
        is_printed = values.get("denominator") == "printed"
        asked = tables.value[rows], np.where(is_printed, -1, tables.group[rows])

        @lru_cache(1)
        def counts(retention: float) -> list[Floats]:
            """n(F, C, parents) and n(C, parents), each as (probes, labels, cues)."""
            sums = faded_sums(counted.reshape(len(trials), -1), probes.rows, retention)
            sums = sums.reshape(probes.n_items, n_labels, -1)
            return [np.take_along_axis(sums, places[:, None], axis=2) for places in asked]

        logs = []
        for retention, _, encoding, of_relation in _limits(trials.space, values, varied):
            rates = np.where(tables.is_relation, of_relation, encoding)
            seen, given = (rates * count for count in counts(retention))
            logs.append(np.log((seen + 1) / (given + tables.n_values)).sum(axis=2))
        return np.where((probes.rows < first_informed_trial(trials))[:, None], np.nan, logs)


def _limits(space: Space, values: Values, varied: Varied) -> Floats:
    """A row for each set: retention, capacity, and the encoding of a feature and of a relation."""
    none = {"retention": 1, "capacity": len(space.cues), "encoding": 1, "relation_encoding": 1}
    sets = set_table({**none, **values}, varied, list(none))
    sets[:, 3] *= sets[:, 2]
    return sets


class LimitedObserver(Observer):
    """The ideal observer, with forgetting, weak encoding and a limit on the dimensions used."""

    name = "limited-observer"

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        n_cues = len(space.cues)
        return (
            Parameter("retention", 1, (0.5, 1), limits=PROPORTION, typical=(0.85, 1),
                      description="The proportion of every count that is kept from one trial to "
                      "the next. At 1, nothing is forgotten."),
            Parameter("encoding", 1, (0.005, 1), log=True, limits=PROPORTION, typical=(0.03, 1),
                      description="How much a new trial adds to the counts. Lower values learn "
                      "more slowly."),
            Parameter("capacity", n_cues, (1, n_cues), integer=True, free=False,
                      limits=(1, math.inf),
                      description="How many dimensions are used: those that have been the most "
                      "diagnostic so far. The default is all of them."),
        )  # fmt: skip
