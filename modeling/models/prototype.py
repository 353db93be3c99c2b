"""The multiplicative prototype model (Minda & Smith, 2001), with prototypes from the trials so far.

    P(k) ∝ exp(−c (Σ_i w_i |x_i − prototype_ki|^r)^(1/r))

x_i is the stimulus on cue i, scaled to 0..1, and prototype_ki is category k's prototype on it. The
attention weights w_i are divided by their sum. The model guesses until it has seen every category.

On a continuous dimension the prototype is the mean. On a nominal one it is the commonest value, or
with `prototypes=mean` each value in proportion to how often it has come.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import softmax

from ..compiled import Floats, Ints
from ..model import CompiledModel, Parameter, Setting, States, Values, Varied, set_table
from ..trials import Probes, Space, Trials, first_informed_trial, unit_features, with_probes
from .gcm.model import WEIGHTS_SETTING, attention_weights, fixed_attention, weight_parameters
from .networks import DISTANCE_METRIC


class Prototype(CompiledModel):
    """Each category is summarised by one prototype, and the more similar prototype is chosen."""

    name = "prototype"
    learns_from_inference = True
    waits_for_every_label = True
    settings = (
        WEIGHTS_SETTING,
        Setting("prototypes", "mode", ("mode", "mean"),
                description="A prototype's value on a nominal dimension: the commonest (mode), or "
                "every value in proportion to how often it has come (mean)."),
    )  # fmt: skip

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        return [
            Parameter("c", 5, (0.1, 100), log=True, typical=(2, 12),
                      description="Sensitivity: how steeply similarity falls with distance."),
            DISTANCE_METRIC,
            *weight_parameters(space, settings),
        ]  # fmt: skip

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        distances = trials.derived(_DISTANCES[values["prototypes"]])
        logs = _log_similarity(distances, trials.space, values, varied)
        return np.asarray(softmax(logs, axis=0).transpose(1, 2, 0))

    def has_similarity(self, space: Space, values: Values) -> bool:
        return True

    def log_similarities(
        self, trials: Trials, probes: Probes, values: Values, varied: Varied, seed: int
    ) -> Floats:
        probed, rows = with_probes(trials, probes)
        distances = probed.derived(_DISTANCES[values["prototypes"]])[:, :, rows]
        logs = _log_similarity(distances, trials.space, values, varied).transpose(1, 2, 0)
        return np.where((probes.rows < first_informed_trial(trials))[:, None], np.nan, logs)

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        return fixed_attention(trials, values)


def _log_similarity(distances: Floats, space: Space, values: Values, varied: Varied) -> Floats:
    """From (cues, labels, trials) to (labels, sets, trials). NumPy is slow to sum over a short axis
    that comes last."""
    c, r = set_table(values, varied, ["c", "r"]).T[:, :, None]
    scales = c**r * attention_weights(space, values, varied)
    is_city_block = (r == 1).all()  # powers of 1 would only cost time
    # A matrix product's last digits would depend on how many trials there are.
    scores = sum(
        scale[:, None] * (gaps if is_city_block else gaps**r)
        for scale, gaps in zip(scales.T, distances[:, :, None], strict=True)
    )
    return np.asarray(-(scores if is_city_block else scores ** (1 / r)))


def _distances(trials: Trials, *, is_modal: bool) -> Floats:
    """From each trial's item to each prototype of the trials before it: (cues, labels, trials)."""
    space, taught = trials.space, trials.label[:, None] == np.arange(trials.n_labels)
    columns = zip(
        space.dimensions.values(), trials.features.T, unit_features(trials).T, strict=True
    )
    distances = [
        _nominal(codes.astype(np.int64), taught, len(dimension.values), is_modal)
        if dimension.values
        else np.abs(amounts[:, None] - _so_far(taught * amounts[:, None]) / _so_far(taught).clip(1))
        for dimension, codes, amounts in columns
    ]
    if space.contexts:
        distances.append(_nominal(trials.context, taught, len(space.contexts), is_modal))
    is_informed = np.arange(len(trials)) >= first_informed_trial(trials)
    return np.ascontiguousarray(np.transpose(distances, (0, 2, 1)) * is_informed)


def _so_far(amounts: Floats) -> Floats:
    """Sums over the trials before each."""
    return np.concatenate([np.zeros((1, *amounts.shape[1:])), amounts[:-1].cumsum(axis=0)])


def _nominal(codes: Ints, taught: Floats, n_values: int, is_modal: bool) -> Floats:
    """Of values that tie as the commonest, the mode is the one that other categories have least."""
    counts = _so_far(taught[:, :, None] * (codes[:, None] == np.arange(n_values))[:, None])
    shares = counts / counts.sum(axis=2, keepdims=True).clip(1)
    if is_modal:
        ranks = counts - (shares.sum(axis=1, keepdims=True) - shares) / taught.shape[1]
        is_mode = ranks >= ranks.max(axis=2, keepdims=True) - 1e-9
        shares = is_mode / is_mode.sum(axis=2, keepdims=True)
    return np.asarray(1 - shares[np.arange(len(codes)), :, codes])


_DISTANCES = {name: partial(_distances, is_modal=name == "mode") for name in ("mode", "mean")}
