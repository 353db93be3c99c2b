"""COVIS's parameters and inputs. The mathematics is in `equations`.

The parameters have catlearn's names. A run gives responses, so a probability is a share of runs.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import pdtr

from ....study.seeds import random_stream
from ...compiled import Floats
from ...model import (
    ANY_NUMBER,
    FROM_ZERO,
    PROPORTION,
    Parameter,
    Setting,
    SimulatedModel,
    Values,
    needs_two_labels,
)
from ...trials import Space, Trials, exemplars, unit_features
from . import kernel
from .equations import Constants, Draws, Percepts, cortical_activations

_CLEAR_EVIDENCE = 2  # standard errors


def _fixed(
    name: str,
    default: float,
    search: tuple[float, float],
    limits: tuple[float, float],
    description: str,
) -> Parameter:
    return Parameter(name, default, search, free=False, limits=limits, description=description)


class Covis(SimulatedModel):
    """A rule system tests one-dimensional rules, while a procedural system slowly learns from
    reward. On each trial, the one that is more confident and more trusted responds."""

    name = "covis"
    learns_from_observation = False
    parameters = (
        Parameter("perscon", 1, (0.1, 100), log=True, limits=FROM_ZERO, typical=(0.5, 30),
                  description="Perseveration: the tendency to keep a rule after it has failed."),
        Parameter("alphaw", 0.65, (0.01, 2), log=True, limits=FROM_ZERO, typical=(0.1, 1),
                  description="How fast procedural synapses grow when dopamine is above baseline."),
        _fixed("lambda", 5, (0, 20), (0, 1000),
               "Rule selection: the mean boost that a random rule gets after an error."),
        _fixed("corcon", 0.0025, (0, 0.1), FROM_ZERO,
               "How much a rule's salience rises when it gives the right answer."),
        _fixed("errcon", 0.02, (0, 0.2), FROM_ZERO,
               "How much a rule's salience falls when it gives the wrong answer."),
        _fixed("decsto", 1, (0.2, 5), (0, 20),
               "How strongly the choice of the next rule favours the most salient. 0 is random."),
        _fixed("decbound", 0.5, (0, 1), ANY_NUMBER,
               "Where every rule's criterion lies, on its dimension's scale of 0 to 1."),
        _fixed("envar", 0, (0, 0.5), FROM_ZERO,
               "The rule system's noise, as a standard deviation."),
        Parameter("emaxval", 0.5, (0.1, 1), log=True, free=False,
                  description="The distance from the criterion at which a rule's confidence is 1."),
        _fixed("dbase", 0.2, (0, 1), PROPORTION, "The baseline level of dopamine."),
        _fixed("betaw", 0.19, (0, 1), FROM_ZERO,
               "How fast procedural synapses weaken when dopamine is below baseline."),
        _fixed("gammaw", 0.02, (0, 0.2), FROM_ZERO,
               "How fast procedural synapses weaken when their striatal unit is barely active."),
        _fixed("nmda", 0.0022, (0, 0.02), FROM_ZERO,
               "The NMDA threshold: the striatal activation above which dopamine has its effect."),
        _fixed("ampa", 0.01, (0, 0.02), FROM_ZERO,
               "The AMPA threshold: how far below nmda an activation must be for gammaw to apply."),
        _fixed("wmax", 1, (0.1, 2), FROM_ZERO, "The greatest strength of a procedural synapse."),
        _fixed("invar", 0.0125, (0, 0.2), FROM_ZERO,
               "The procedural system's noise, as a standard deviation."),
        _fixed("prep", 0, (-1, 1), (-1, 1), "The reward that is predicted at the start."),
        _fixed("prer", 0, (-1, 1), (-1, 1), "The reward assumed before the first trial."),
        _fixed("etrust", 0.99, (0, 1), PROPORTION, "The trust in the rule system at the start."),
        _fixed("itrust", 0.01, (0, 1), PROPORTION,
               "The trust in the procedural system at the start. Later it is 1 minus the rule's."),
        _fixed("ocp", 0.01, (0, 0.2), PROPORTION,
               "How fast trust in the rule system rises when the rule is right."),
        _fixed("oep", 0.04, (0, 0.2), PROPORTION,
               "How fast trust in the rule system falls when the rule is wrong."),
    )  # fmt: skip

    def settings_for(self, space: Space) -> Sequence[Setting]:
        return (
            *self.run_settings(runs=25),
            Setting("units", 100, limits=(1, 5000),
                    description="The most cortical units. One lies on each of the first so many "
                    "distinct training items."),
            Setting("directions", "learnt", ("learnt", "rising"),
                    description="With rising, a rule always maps high values to the second label. "
                    "With learnt, it turns round once the feedback is clearly against that."),
        )  # fmt: skip

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        # The usual width is for binary items. On a continuum it would blur all units together.
        width = Parameter(
            "sconst", 0.005 if space.continuous else 0.14, (0.001, 1), log=True, free=False,
            description="The width of a cortical unit's tuning. Higher values generalise more.",
        )  # fmt: skip
        return *self.parameters, width

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        return needs_two_labels(space)

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        percepts = percepts_of(trials, values)
        draws = random_draws(percepts, values["lambda"], self.n_runs(values), seed)
        second, _ = kernel.run(percepts, trials.label, constants_in(values), draws)
        return np.column_stack([1 - second, second])


def constants_in(values: Values) -> Constants:
    return Constants(*(float(values[name]) for name in Constants._fields))


def percepts_of(trials: Trials, values: Values) -> Percepts:
    """Each dimension and the context has a rule, and each early training item a unit."""
    amounts, items = trials.derived(_amounts), trials.derived(exemplars)
    signs = trials.derived(_directions) if values["directions"] == "learnt" else 1
    gaps = np.minimum(np.abs(items.points[:, None] - items.nodes.T[: values["units"]]), items.caps)
    return Percepts(
        signs * (amounts - values["decbound"]), cortical_activations(gaps, values["sconst"])
    )


def _amounts(trials: Trials) -> Floats:
    amounts, n_contexts = unit_features(trials), len(trials.space.contexts)
    return (
        np.column_stack([amounts, trials.context / (n_contexts - 1)]) if n_contexts > 1 else amounts
    )


def _directions(trials: Trials) -> Floats:
    """A rule maps high values to the second label, until the feedback so far is clearly against
    that. The published model leaves out the wrong direction from the start, by hindsight."""
    outcomes = np.where(trials.label < 0, 0, 2 * trials.label - 1)[:, None]
    votes = np.sign(trials.derived(_amounts) - 0.5) * outcomes
    lead, count = (tally.cumsum(axis=0) - tally for tally in (votes, np.abs(votes)))
    return np.where(lead < -_CLEAR_EVIDENCE * np.sqrt(count), -1.0, 1.0)


def random_draws(percepts: Percepts, mean_boost: float, n_runs: int, seed: int) -> Draws:
    """A trial's draws do not depend on how many trials follow it."""
    (n_trials, n_rules), n_units = percepts.discriminants.shape, percepts.activations.shape[1]
    start, noise, chance = (random_stream(seed, "covis", part) for part in range(3))
    boosted, boost, pick = chance.random((n_trials, 3, n_runs)).transpose(1, 0, 2).copy()
    poisson = pdtr(np.arange(int(3 * mean_boost) + 40), mean_boost)
    return Draws(
        first_rule=start.integers(n_rules, size=n_runs),
        weights=start.uniform(0.001, 0.0035, (n_runs, 2, n_units)),
        noise=noise.standard_normal((n_trials, 3, n_runs)),
        boosted=(boosted * n_rules).astype(np.int64),
        boost=np.searchsorted(poisson, boost).astype(float),
        pick=pick,
    )
