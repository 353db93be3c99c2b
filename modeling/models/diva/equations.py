"""DIVA (Kurtz, 2007), with the focusing of Conaway and Kurtz (2014), as catlearn implements it.

x    the stimulus, shaped (features,), from 0 to 1
V    the encoder: weights from the input to the hidden layer, which all categories share
h    the hidden layer, shaped (1 + hidden,). Its first unit is a bias
W_k  category k's decoder: weights from the hidden layer to its reconstruction
o_k  category k's reconstruction of the stimulus. `outputs` is (labels, features)
t    what it should be: x for a binary feature, and 2x − 1 for a continuous one
f_i  the focus on feature i. It sums to 1
σ    the logistic function
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...compiled import Floats, Ints, Mask
from ...model import Values
from ..networks import softmax

LEAST_ERROR, MOST_FOCUS = 1e-7, 1e7


class Inputs(NamedTuple):
    values: Floats  # (trials, features), from 0 to 1
    is_binary: Mask  # (features,)


class Network(NamedTuple):
    """The first row of each matrix is for a bias."""

    encoder: Floats  # (1 + features, hidden)
    decoders: Floats  # (labels, 1 + hidden, features)


def hidden_activation(x: Floats, net: Network) -> Floats:
    """h = (1, σ(uV)), where u = (1, 2x − 1)"""
    return np.append(1, expit(np.append(1, 2 * x - 1) @ net.encoder))


def reconstructions(hidden: Floats, is_binary: Mask, net: Network) -> Floats:
    """o_k = σ(h W_k) for a binary feature, and h W_k for a continuous one"""
    sums = hidden @ net.decoders
    return np.where(is_binary, expit(sums), sums)


def focus(outputs: Floats, beta: float) -> Floats:
    """Conaway and Kurtz's focusing, on the features that the categories reconstruct differently:
    f_i ∝ exp(β × the mean, over pairs of categories k and l, of |o_ki − o_li|)"""
    diversity = np.mean([abs(a - b) for a, b in itertools.combinations(outputs, 2)], axis=0)
    weights = np.exp(np.minimum(beta * diversity, math.log(MOST_FOCUS)))
    return np.asarray(weights / weights.sum())


def choice_probabilities(outputs: Floats, target: Floats, beta: float, phi: float) -> Floats:
    """P(k) ∝ exp(φ / error_k), where error_k = Σ_i f_i (o_ki − t_i)²"""
    errors = np.maximum((outputs - target) ** 2, LEAST_ERROR) @ focus(outputs, beta)
    return softmax(phi / errors)


def after_learning(
    x: Floats, hidden: Floats, error: Floats, label: int, rate: float, net: Network
) -> Network:
    """With δ = 2 (o − t) of the true category: ΔW = −rate h δᵀ, ΔV = −rate u (W δ) h (1 − h)"""
    delta, decoders = 2 * error, net.decoders.copy()
    blame = (net.decoders[label] @ delta * hidden * (1 - hidden))[1:]
    decoders[label] -= rate * np.outer(hidden, delta)
    return Network(net.encoder - rate * np.outer(np.append(1, 2 * x - 1), blame), decoders)


def run_plainly(inputs: Inputs, labels: Ints, values: Values, net: Network) -> Floats:
    """One network's beliefs, shaped (trials, labels)."""
    beliefs = np.empty((len(labels), len(net.decoders)))
    for trial, (x, label) in enumerate(zip(inputs.values, labels, strict=True)):
        hidden, target = hidden_activation(x, net), np.where(inputs.is_binary, x, 2 * x - 1)
        outputs = reconstructions(hidden, inputs.is_binary, net)
        beliefs[trial] = choice_probabilities(outputs, target, values["beta_val"], values["phi"])
        if label >= 0:
            error = outputs[label] - target
            net = after_learning(x, hidden, error, label, values["learning_rate"], net)
    return beliefs
