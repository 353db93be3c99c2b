"""The delta rule (Gluck & Bower, 1988). Equation numbers follow catlearn.

a  the input units, shaped (units,): 1 if present, and else 0. A unit is a cue or, in the
   configural model, any conjunction of cues
W  the associations from units to labels, shaped (labels, units). They start at 0
o  the labels' activations, W a (Eq. 3)
t  their targets: 1 for the label that is taught, and `absent_target` for the others
"""

import itertools
from collections.abc import Sequence

import numpy as np

from ...compiled import Floats
from ...model import FROM_ZERO, CompiledModel, Parameter, Values, Varied, set_table
from ...trials import Space, Trials
from ..cues import CODING, cues_of
from ..networks import DECISIVENESS, softmax
from . import kernel


def choice_probabilities(weights: Floats, active: Floats, phi: float) -> Floats:
    """P(k) ∝ exp(φ o_k)"""
    return softmax(phi * weights @ active)


def weight_change(weights: Floats, active: Floats, target: Floats, rate: float) -> Floats:
    """Eq. 5: ΔW = rate (t − o) aᵀ"""
    return rate * np.outer(target - weights @ active, active)


def conjunctions(present: Floats) -> Floats:
    """A column for each set of cues that is ever present together."""
    sets = {
        subset
        for row in np.unique(present, axis=0)
        for size in range(1, int(row.sum()) + 1)
        for subset in itertools.combinations(np.flatnonzero(row), size)
    }
    return np.column_stack([present[:, subset].prod(axis=1) for subset in sorted(sets)])


class Delta(CompiledModel):
    """Each cue is associated with each category, and errors change the associations."""

    name = "delta"
    needs_nominal_dimensions = True
    settings = (CODING,)
    default_rate, default_phi, default_absent_target = 0.1, 4.0, 0.0

    def units_of(self, present: Floats) -> Floats:
        return present

    def n_units(self, n_cues: Floats) -> Floats:
        """How many units are active when so many cues are present."""
        return n_cues

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        # Learning runs away once the rate times the active units passes 2.
        n_cues = min(3, len(space.cues)) if space.absent else len(space.cues)
        fastest = min(1, 2 / float(self.n_units(np.array(float(n_cues)))))
        return [
            Parameter("rate", min(self.default_rate, fastest / 4), (fastest / 1000, fastest),
                      log=True, limits=FROM_ZERO, typical=(fastest / 50, fastest / 4),
                      description="The learning rate of the associations from cues to categories."),
            Parameter("phi", self.default_phi, (0.2, 30), log=True, typical=(1, 6),
                      description=DECISIVENESS),
            Parameter("absent_target", self.default_absent_target, (-1, 0), free=False,
                      limits=(-1, 0),
                      description="What the wrong categories are trained towards. The right one "
                      "is trained towards 1."),
        ]  # fmt: skip

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        units = self.units_of(cues_of(trials, values).present)
        weights = np.zeros((trials.n_labels, units.shape[1]))
        beliefs = np.empty((len(trials), trials.n_labels))
        for trial, (active, label) in enumerate(zip(units, trials.label, strict=True)):
            beliefs[trial] = choice_probabilities(weights, active, values["phi"])
            if label >= 0:
                target = np.where(np.arange(trials.n_labels) == label, 1, values["absent_target"])
                weights = weights + weight_change(weights, active, target, values["rate"])
        return beliefs

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        cues = cues_of(trials, values)
        sets = set_table(values, varied, ["rate", "phi", "absent_target"])
        return kernel.run(trials, cues, self.n_units(cues.n_shared.astype(float)), sets)


class Configural(Delta):
    """The delta rule, with a further cue for every conjunction of the cues that are present."""

    name = "configural"
    default_rate, default_phi, default_absent_target = 0.05, 2.0, -1.0

    def units_of(self, present: Floats) -> Floats:
        return conjunctions(present)

    def n_units(self, n_cues: Floats) -> Floats:
        return np.asarray(2**n_cues - 1)
