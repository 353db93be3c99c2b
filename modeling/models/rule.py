"""The baseline that applies one fixed, noisy boundary from the first trial to the last.

    P(second label) = Φ(intercept + Σ slope_i (x_i − ½))

Φ is the normal distribution function. x_i is the stimulus on one or two dimensions, scaled to 0..1;
nominal values are taken in their listed order. The boundary is where the sum is 0, and its noise
has a standard deviation of 1 / ‖slope‖. On two dimensions it is the general linear classifier.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from ..compiled import Floats, Ints
from ..model import (
    ANY_NUMBER,
    Bound,
    Model,
    Parameter,
    Setting,
    Values,
    Varied,
    choice_parameter,
    needs_contexts,
    set_table,
)
from ..trials import Space, Trials, unit_features
from .bounds.shapes import LINEAR


def _terms(space: Space, settings: Values) -> list[list[str]]:
    """The names of each boundary's intercept and slopes."""
    names = ["intercept", "slope", *(["slope2"] if settings["dimensions"] in _pairs(space) else [])]
    if settings["per_context"] == "no":
        return [names]
    return [[f"{name}_{context}" for name in names] for context in space.contexts]


def _pairs(space: Space) -> dict[str, tuple[int, int]]:
    pairs = itertools.permutations(enumerate(space.dimensions), 2)
    return {f"{first},{second}": (i, j) for (i, first), (j, second) in pairs}


def _centred(trials: Trials) -> tuple[Floats, dict[str, tuple[int, ...]]]:
    singles = {name: (place,) for place, name in enumerate(trials.space.dimensions)}
    singles.pop("best", None)  # the setting's own word, whatever a dimension is called
    return unit_features(trials) - 0.5, {**singles, **_pairs(trials.space)}


def _distinct_items(trials: Trials) -> tuple[Floats, Ints, Ints]:
    """Their centred features and their contexts, and which of them each trial shows."""
    rows = np.column_stack([trials.derived(_centred)[0], trials.context])
    items, item_of_trial = np.unique(rows, axis=0, return_inverse=True)
    return items[:, :-1], items[:, -1].astype(np.int64), item_of_trial.ravel()


class Rule(Model):
    """One fixed, noisy boundary: a criterion on one dimension, or a straight line through two. It
    does not learn."""

    name = "rule"
    learns_from_inference = True
    fitted_response_rules = ()

    def settings_for(self, space: Space) -> Sequence[Setting]:
        is_plane = len(space.dimensions) == len(space.continuous) == 2
        default = ",".join(space.dimensions) if is_plane else "best"
        return (
            Setting("dimensions", default, ("best", *space.dimensions, *_pairs(space)),
                    description="The dimension, or the pair, that the boundary lies on. With best, "
                    "a fit chooses one dimension."),
            Setting("per_context", "no", ("no", "yes"),
                    description="With yes, each context has its own boundary, and the context's "
                    "name is added to its parameters, as in slope_upper."),
        )  # fmt: skip

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        parameters = []
        if settings["dimensions"] == "best":
            parameters += [choice_parameter("dimension", space.dimensions, "The rule's dimension.")]
        # A continuous dimension can have items close to the boundary, and so a steep slope.
        steepest = 40 if space.continuous else 10
        for intercept, *slopes in _terms(space, settings):
            parameters += [
                Parameter(intercept, 0, (-steepest / 2, steepest / 2), limits=ANY_NUMBER,
                          typical=(-0.5, 0.5),
                          description="The bias towards the second label at the centre of the "
                          "space, as a z score."),
                *(Parameter(slope, 1, (-steepest, steepest), limits=ANY_NUMBER, typical=(-4, 4),
                            description=f"How far that z score rises from one end of the rule's "
                            f"{which} dimension to the other. Steeper means less noise.")
                  for slope, which in zip(slopes, ("first", "second"), strict=False)),
            ]  # fmt: skip
        return parameters

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        if len(space.labels) != 2:
            return f"one boundary separates two labels, and this study has {len(space.labels)}"
        return needs_contexts(space) if settings["per_context"] == "yes" else None

    def bound(self, trials: Trials, values: Values) -> Bound | None:
        features, places = trials.derived(_centred)
        used = places.get(values["dimensions"], ())
        if len(used) != 2 or values["per_context"] == "yes":
            return None
        points = np.ascontiguousarray(features[:, used] + 0.5)
        return Bound(LINEAR, ("intercept", "slope", "slope2"), points)

    def predict(self, trials: Trials, values: Values, seed: int) -> Floats:
        features, places = trials.derived(_centred)
        used = places.get(values["dimensions"]) or (int(values["dimension"]) - 1,)
        names = ("intercept", "slope", "slope2")[: 1 + len(used)]
        if values["per_context"] == "no":
            intercept, *slopes = (values[name] for name in names)
        else:
            table = [[values[f"{name}_{c}"] for c in trials.space.contexts] for name in names]
            intercept, *slopes = np.array(table)[:, trials.context]
        evidence = intercept
        for slope, column in zip(slopes, used, strict=True):
            evidence = evidence + slope * features[:, column]
        beliefs = np.empty((len(trials), 2))
        beliefs[:, 1] = ndtr(evidence)
        beliefs[:, 0] = 1 - beliefs[:, 1]
        return beliefs

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        places = trials.derived(_centred)[1]
        features, contexts, item_of_trial = trials.derived(_distinct_items)
        terms = [set_table(values, varied, names) for names in _terms(trials.space, values)]
        intercept, *slopes = np.stack(terms, axis=1).T[:, contexts if len(terms) > 1 else [0]]
        used: Any = [[place] for place in places.get(values["dimensions"], ())]
        used = used or [set_table(values, varied, ["dimension"])[:, 0].astype(int) - 1]
        evidence = intercept + sum(
            slope * features[:, column] for slope, column in zip(slopes, used, strict=True)
        )
        second = ndtr(evidence)  # (items, sets)
        return np.stack([1 - second, second], axis=1)[item_of_trial].transpose(2, 0, 1)
