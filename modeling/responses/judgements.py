"""Responses that rest on how similar an item is to each category: old or new, typical or not, and
which value a hidden feature has.

    S_k  the learner's similarity of an item to category k
    F    the item's familiarity, Σ_k S_k

Learners give S on scales of their own. So recognition and ratings take its log relative to the mean
of the items that were judged, and their parameters then mean the same for every learner.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, logsumexp, ndtr, softmax

from ..compiled import Floats, Ints
from ..model import ANY_NUMBER, FROM_ZERO, Parameter, Varied
from ..trials import Probes


def log_familiarity(log_similarity: Floats) -> Floats:
    return np.asarray(logsumexp(log_similarity, axis=-1))


def _relative(logs: Floats, to: Floats) -> Floats:
    """Both are (sets, judgements). NaN, from a learner with nothing yet to go by, becomes 0."""
    is_known = np.isfinite(to)
    mean = np.where(is_known, to, 0).sum(axis=1) / is_known.sum(axis=1).clip(min=1)
    return np.where(np.isfinite(logs), logs - mean[:, None], 0)


@dataclass(frozen=True)
class Judgements(ABC):
    """One run's judgements of one kind, each a choice among the same number of options."""

    rows: Ints  # the trial of each
    given: Ints  # the option that was chosen, or -1
    scores: Floats  # (judgements, options) what each option counts as, in a mean
    probes: Probes  # the items whose similarities they need
    named: Ints  # the category that each is about, or -1

    kind: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]]  # the first says how much the item matters

    def probabilities(self, log_similarity: Floats, values: Varied) -> Floats:
        """From (sets, probes, labels) to (sets, judgements, options). Each of the `values` has a
        number for every set."""
        own = (values[parameter.name][:, None] for parameter in self.parameters)
        attentive, lapse = self._attentive(log_similarity, *own), values["lapse"][:, None, None]
        return np.asarray(attentive + lapse * (1 / attentive.shape[2] - attentive))

    @abstractmethod
    def _attentive(self, log_similarity: Floats, /, *values: Floats) -> Floats:
        """The probabilities without lapses."""


class Recognition(Judgements):
    """P(old) = F^γ / (F^γ + k). The options are new and old."""

    kind = "recognition"
    parameters = (
        Parameter("old_gamma", 3, (0.01, 50), log=True, limits=FROM_ZERO, typical=(1, 6),
                  description="How consistently the more familiar items are called old."),
        Parameter("old_bias", 0, (-6, 6), limits=ANY_NUMBER, typical=(-1, 1),
                  description="The log odds of calling an item of average familiarity old."),
    )  # fmt: skip

    def _attentive(self, log_similarity: Floats, /, *values: Floats) -> Floats:
        (gamma, bias), familiarity = values, log_familiarity(log_similarity)
        log_odds = gamma * _relative(familiarity, familiarity) + bias
        return np.asarray(expit(log_odds[..., None] * [-1, 1]))


class Typicality(Judgements):
    """A rating is the nearest point to mean + slope × log S + noise, on a scale from 0 to 1. S is
    to the named category or, if none is named, to the most similar one."""

    kind = "typicality"
    parameters = (
        Parameter("rating_slope", 0.3, (0.001, 5), log=True, limits=FROM_ZERO, typical=(0.1, 0.5),
                  description="How steeply ratings rise with similarity to the category."),
        Parameter("rating_mean", 0.65, (-0.25, 1.25), limits=ANY_NUMBER, typical=(0.5, 0.8),
                  description="The rating of an average item, as a share of the scale."),
        Parameter("rating_noise", 0.15, (0.02, 2), log=True, typical=(0.08, 0.25),
                  description="The standard deviation of a rating, as a share of the scale."),
    )  # fmt: skip

    def _attentive(self, log_similarity: Floats, /, *values: Floats) -> Floats:
        (slope, mean, noise), nearest = values, log_similarity.max(axis=2)
        named = log_similarity[:, np.arange(len(self.named)), self.named]
        centre = mean + slope * _relative(np.where(self.named < 0, nearest, named), nearest)
        n_steps = self.scores.shape[1] - 1
        edges = (np.arange(n_steps) + 0.5) / n_steps
        below = ndtr((edges - centre[..., None]) / noise[..., None])
        return np.asarray(np.diff(below, axis=2, prepend=0, append=1))


class Inference(Judgements):
    """P(value) ∝ S^γ, for the version of the item that has that value, and the named category.
    There is a probe for each version, and a judgement's versions are consecutive."""

    kind = "inference"
    parameters = (
        Parameter("inference_gamma", 1, (0.05, 20), log=True, limits=FROM_ZERO, typical=(0.7, 4),
                  description="How consistently the likelier value of a feature is chosen."),
    )  # fmt: skip

    def _attentive(self, log_similarity: Floats, /, *values: Floats) -> Floats:
        (gamma,), n_values = values, self.scores.shape[1]
        named = log_similarity[:, np.arange(self.scores.size), self.named.repeat(n_values)]
        versions = np.nan_to_num(named).reshape(len(named), -1, n_values)
        return np.asarray(softmax(gamma[..., None] * versions, axis=2))


JUDGEMENTS: dict[str, type[Judgements]] = {
    judged.kind: judged for judged in (Recognition, Typicality, Inference)
}
