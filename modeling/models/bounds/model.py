"""The decision bounds as models. Their equations are in `shapes`."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...compiled import Floats
from ...model import (
    ANY_NUMBER,
    Bound,
    CompiledModel,
    Parameter,
    Setting,
    Values,
    Varied,
    choice_parameter,
    needs_two_labels,
    set_table,
)
from ...trials import Space, Trials, training_items, unit_features
from . import shapes

_NOISE = Parameter(
    "noise", 0.1, (0.004, 30), log=True, typical=(0.03, 0.15),
    description="The standard deviation of the noise in perceiving a stimulus and placing the "
    "boundary, on the dimensions' scale of 0 to 1.",
)  # fmt: skip
_CRITERION = Parameter(
    "criterion", 0.5, (-2, 3), limits=ANY_NUMBER, typical=(0.38, 0.62),
    description="Where the criterion lies, on its dimension's scale of 0 to 1.",
)  # fmt: skip
_SAME_UNITS = 2  # the greatest ratio of two dimensions' spreads at which they share their units


def _choice(name: str, choices: Sequence[str], description: str) -> Parameter:
    """The field counts each such choice as another model, and not as a parameter."""
    return replace(choice_parameter(name, choices, description), counted=False)


def _continuous_points(trials: Trials) -> Floats:
    """The stimuli on the continuous dimensions, scaled to 0..1. One noise applies to both of two
    dimensions, so their relative scale matters: if neither has a `range` and their spreads are
    similar, they are taken to be in the same units, and are scaled by the same factor."""
    dimensions = trials.space.dimensions.values()
    columns = [place for place, dimension in enumerate(dimensions) if not dimension.values]
    points, taught = unit_features(trials)[:, columns], training_items(trials).features[:, columns]
    is_unsaid = trials.space.shared_unit is None and not any(d.range for d in dimensions)
    if len(columns) == 2 and is_unsaid:
        spreads = np.ptp(taught if len(taught) else trials.features[:, columns], axis=0)
        if 0 < spreads.max() <= _SAME_UNITS * spreads.min():
            points = 0.5 + (points - 0.5) * spreads / spreads.max()
    return np.ascontiguousarray(points)


class DecisionBound(CompiledModel):
    learns_from_inference = True  # it learns nothing at all
    fitted_response_rules = ()
    has_many_peaks = True
    shape: int
    numbers: tuple[str, ...]  # in the order in which its shape takes them

    def bound(self, trials: Trials, values: Values) -> Bound:
        return Bound(self.shape, self.numbers, trials.derived(_continuous_points))

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        return needs_two_labels(space) or (
            None if space.continuous else "it needs a continuous dimension"
        )

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        bound = self.bound(trials, values)
        sets = set_table({**values, **dict(bound.constants)}, varied, bound.names)
        second = np.empty((len(sets), len(trials)))
        for theta, result in zip(sets, second, strict=True):
            shapes.probabilities(bound.shape, theta, bound.points, result)
        return np.stack([1 - second, second], axis=2)


class Unidimensional(DecisionBound):
    """A fixed, noisy criterion on one dimension."""

    name = "unidimensional"
    shape, numbers = shapes.UNIDIMENSIONAL, ("dimension", "side", "criterion", "noise")

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        dimension = _choice("dimension", space.continuous, "The dimension that is used.")
        side = _choice("side", ("rising", "falling"), "If rising, high means the second label.")
        return dimension, side, _CRITERION, _NOISE


class PlaneBound(DecisionBound):
    def _pairs(self, space: Space) -> dict[str, list[int]]:
        pairs = itertools.permutations(enumerate(space.continuous), 2)
        return {f"{first},{second}": [i, j] for (i, first), (j, second) in pairs}

    def settings_for(self, space: Space) -> Sequence[Setting]:
        plane = Setting(
            "plane", "both", ("both", *self._pairs(space)),
            description="Which two continuous dimensions are used, if the study has more than two.",
        )  # fmt: skip
        return plane, *self.settings

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        if len(space.continuous) != 2 and settings["plane"] == "both":
            cure = ", or two of them named by `plane`" if len(space.continuous) > 2 else ""
            return needs_two_labels(space) or f"it needs just two continuous dimensions{cure}"
        return needs_two_labels(space)

    def bound(self, trials: Trials, values: Values) -> Bound:
        whole = super().bound(trials, values)
        if values["plane"] == "both":
            return whole
        columns = self._pairs(trials.space)[values["plane"]]
        return whole._replace(points=np.ascontiguousarray(whole.points[:, columns]))


class Conjunctive(PlaneBound):
    """A fixed, noisy criterion on each of two dimensions, as in "A if it is long and steep"."""

    name = "conjunctive"
    settings = (
        Setting("noises", 1, limits=(1, 2), description="With 2, each dimension has its own."),
    )
    shape = shapes.CONJUNCTIVE
    numbers = ("corner", "corner_label", "criterion", "criterion2", "noise")

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        noise2 = replace(_NOISE, name="noise2", description="The second dimension's noise.")
        return [
            _choice("corner", ("high, high", "high, low", "low, high", "low, low"),
                    "The corner of the space that has a label to itself."),
            _choice("corner_label", space.labels, "The label of that corner."),
            _CRITERION,
            replace(_CRITERION, name="criterion2", description="The second dimension's criterion."),
            _NOISE,
            *([noise2] if settings["noises"] == 2 else []),
        ]  # fmt: skip

    def bound(self, trials: Trials, values: Values) -> Bound:
        names = (*self.numbers, "noise2" if values["noises"] == 2 else "noise")
        return super().bound(trials, values)._replace(names=names)


class Quadratic(PlaneBound):
    """The general quadratic classifier: a fixed, noisy, curved boundary. It lies where a sum of six
    terms in x and y is 0, with x and y measured from the centre of the space."""

    name = "quadratic"
    settings = (
        Setting("variance", "published", ("published", "exact"),
                description="The formula for the effect of perceptual noise: the one that the "
                "field's programs use, or the exact one."),
    )  # fmt: skip
    shape = shapes.QUADRATIC
    doubt_about_intervals = "The intervals are unreliable: only the coefficients' ratios are clear."
    numbers = ("intercept", "slope", "slope2", "square", "product", "square2", "noise", "is_exact")
    parameters = (
        Parameter("intercept", 0, (-100, 100), limits=ANY_NUMBER, typical=(-1, 1),
                  description="The constant term. A positive sum favours the second label."),
        *(Parameter(name, 5, (-300, 300), limits=ANY_NUMBER, typical=(-12, 12),
                    description=f"The coefficient of {term}.")
          for name, term in (("slope", "x"), ("slope2", "y"))),
        *(Parameter(name, 0, (-1000, 1000), limits=ANY_NUMBER, typical=(-40, 40),
                    description=f"The coefficient of {term}.")
          for name, term in (("square", "x^2"), ("product", "xy"), ("square2", "y^2"))),
        Parameter("noise", 0.03, (0.001, 1), log=True, typical=(0.01, 0.1),
                  description="The standard deviation of perceptual noise, on a scale of 0 to 1."),
    )  # fmt: skip

    def bound(self, trials: Trials, values: Values) -> Bound:
        is_exact = float(values["variance"] == "exact")
        return super().bound(trials, values)._replace(constants=(("is_exact", is_exact),))


class Striatal(PlaneBound):
    """The striatal pattern classifier. The nearest of four units decides, which gives a boundary
    with up to two bends. The units form two pairs, each with one unit for either label."""

    name = "striatal"
    shape, numbers = shapes.STRIATAL, ("centre", "centre2", "angle", "tilt", "tilt2", "noise")
    parameters = (
        *(Parameter(name, 0.5, (-1, 2), limits=ANY_NUMBER, typical=(0.4, 0.6),
                    description=f"The centre of the four units on the {which} dimension (0 to 1).")
          for name, which in (("centre", "first"), ("centre2", "second"))),
        Parameter("angle", 45, (0, 360), limits=ANY_NUMBER,
                  description="The direction from the first label's side to the second's, in "
                  "degrees from the first dimension's axis."),
        *(Parameter(name, 0, (-75, 75), limits=(-80, 80), typical=(-50, 50),
                    description=f"Degrees by which the {which} pair is turned from that direction.")
          for name, which in (("tilt", "first"), ("tilt2", "second"))),
        _NOISE,
    )  # fmt: skip
