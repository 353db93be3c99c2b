"""Items drawn afresh, for every block, from each category's multivariate normal."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictBool

from ...study.design.mistakes import DesignError, own_settings, require_known, require_levels
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import (
    Condition,
    Count,
    Name,
    Number,
    Pattern,
    Positive,
    Settings,
    SomeNames,
    applies,
    condition_name,
)
from ..appearance import Appearance
from .base import Exemplar, ItemGenerator, Random

Floats = NDArray[np.float64]

_REACH = 3.5  # SDs that must lie within a range; redrawing the rest takes 0.3% off an SD
_DIGITS = 6


class Distribution(Settings):
    """A category may be a mixture of several."""

    label: Name
    mean: tuple[Number, ...]
    sd: tuple[Positive, ...] = ()
    correlation: Annotated[Number, Field(gt=-1, lt=1)] = 0.0
    covariance: tuple[tuple[Number, ...], ...] = ()
    frequency: Count = 1
    only: Pattern = {}
    phases: SomeNames = ()

    @property
    def matrix(self) -> Floats:
        if self.covariance:
            return np.array(self.covariance)
        correlations = np.where(np.eye(len(self.sd)), 1.0, self.correlation)
        return np.asarray(np.outer(self.sd, self.sd) * correlations)

    def log_weight(self, points: Floats) -> Floats:
        """The log of its frequency times its density, up to a constant that all share."""
        root = np.linalg.cholesky(self.matrix)
        standard = np.linalg.solve(root, (points - self.mean).T)
        return np.asarray(
            np.log(self.frequency) - np.log(root.diagonal()).sum() - (standard**2).sum(0) / 2
        )


class NormalSettings(Settings):
    match_moments: StrictBool = False
    probabilistic: StrictBool = False
    categories: Annotated[tuple[Distribution, ...], Field(min_length=1)]


class Normal(ItemGenerator):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._settings = own_settings(NormalSettings, design.normal or {}, "normal")

    def _in_use(self, phase: Phase, condition: Condition) -> list[Distribution]:
        return [
            each
            for each in self._settings.categories
            if applies(each.only, condition) and (not each.phases or phase.name in each.phases)
        ]

    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        assert phase.block is not None
        parts = self._in_use(phase, condition)
        share = phase.block // sum(each.frequency for each in parts)
        labels = [each.label for each in parts for _ in range(share * each.frequency)]
        while True:
            points = np.concatenate(
                [self._sample(each, share * each.frequency, rng) for each in parts]
            )
            answers = _likeliest(points, parts) if self._settings.probabilistic else labels
            yield [
                Exemplar(
                    dict(zip(self.design.dimensions, point, strict=True)), "", label, {}, answer
                )
                for point, label, answer in zip(points.tolist(), labels, answers, strict=True)
            ]

    def _sample(self, part: Distribution, count: int, rng: Random) -> Floats:
        """A point outside the ranges could not be drawn as it is logged, so it is replaced."""
        low, high = np.transpose([each.range or () for each in self.design.dimensions.values()])
        standard, root = rng.standard_normal((count, len(low))), np.linalg.cholesky(part.matrix)
        while True:
            scores = _whitened(standard) if self._settings.match_moments else standard
            points: Floats = part.mean + scores @ root.T
            points = np.column_stack(
                [
                    column.round(_DIGITS - int(np.log10(width)))
                    for column, width in zip(points.T, high - low, strict=True)
                ]
            )
            is_outside = ((points < low) | (points > high)).any(axis=1)
            if not is_outside.any():
                return points
            standard[is_outside] = rng.standard_normal((is_outside.sum(), len(low)))

    def structure(self, condition: Condition) -> list[dict[str, object]]:
        names = list(self.design.dimensions)
        return [
            {
                "label": each.label,
                "phases": ", ".join(each.phases) or "all",
                "frequency": each.frequency,
            }
            | {f"mean of {name}": mean for name, mean in zip(names, each.mean, strict=True)}
            | {
                f"covariance of {names[i]}, {names[j]}"
                if j > i
                else f"variance of {names[i]}": each.matrix[i, j]
                for i, j in zip(*np.triu_indices(len(names)), strict=True)
            }
            for each in self._settings.categories
            if applies(each.only, condition)
        ]

    def shares(self, phase: Phase, conditions: Sequence[Condition]) -> str:
        return "that were drawn for it"

    def method(self) -> str:
        settings = self._settings
        described = "; ".join(map(_described, settings.categories))
        text = f"Every block's items were drawn afresh from normal distributions ({described})."
        if settings.match_moments:
            text += " Each sample was transformed to have exactly that mean and covariance."
        if settings.probabilistic:
            text += " Feedback named the category drawn from, and the likelier one scored as right."
        return text

    def check(self, appearance: Appearance) -> None:
        design = self.design
        if design.contexts:
            raise DesignError(
                "contexts", "sortal does not support them with [normal]. Remove them."
            )
        for name, dimension in design.dimensions.items():
            if dimension.range is None:
                raise DesignError(
                    f"dimensions.{name}", "[normal] needs it continuous, with a `range`."
                )
        for number, part in enumerate(self._settings.categories, 1):
            _check_distribution(design, part, f"normal.categories[{number}]")
        super().check(appearance)
        for phase, conditions, place in self.versions():
            for condition in conditions:
                self._check_block(phase, condition, place)

    def _check_block(self, phase: Phase, condition: Condition, place: str) -> None:
        assert phase.block is not None
        counts = [each.frequency for each in self._in_use(phase, condition)]
        whose = f"phase '{phase.name}' ({condition_name(condition)})"
        if not counts:
            raise DesignError(place, f"[[normal.categories]] has none for {whose}. Add one.")
        if phase.block % sum(counts):
            raise DesignError(
                f"{place}.block",
                f"the frequencies in {whose} come to {sum(counts)}. Use a multiple.",
            )
        fewest = len(self.design.dimensions) + 1
        if self._settings.match_moments and phase.block // sum(counts) * min(counts) < fewest:
            raise DesignError(
                f"{place}.block",
                f"matching moments takes {fewest} items of each category in a block. Lengthen it.",
            )


def _check_distribution(design: Design, part: Distribution, place: str) -> None:
    require_known(f"{place}.label", [part.label], design.labels, "a label")
    require_known(f"{place}.phases", part.phases, [each.name for each in design.phases], "a phase")
    require_levels(f"{place}.only", part.only, design.factors)
    size = len(design.dimensions)
    if bool(part.sd) == bool(part.covariance) or (part.covariance and part.correlation):
        raise DesignError(place, "give `sd` and any `correlation`, or else `covariance`.")
    lists = [part.mean, part.sd or part.covariance, *part.covariance]
    if any(len(each) != size for each in lists):
        raise DesignError(place, f"each list needs {size} entries, one for each dimension.")
    if not np.array_equal(part.matrix, part.matrix.T) or np.linalg.eigvalsh(part.matrix).min() <= 0:
        raise DesignError(
            place,
            "no distribution has this covariance. Make it symmetric, with correlations nearer 0.",
        )
    spreads = np.sqrt(part.matrix.diagonal())
    for (name, dimension), mean, sd in zip(
        design.dimensions.items(), part.mean, spreads, strict=True
    ):
        assert dimension.range is not None
        low, high = mean - _REACH * sd, mean + _REACH * sd
        if low < dimension.range[0] or high > dimension.range[1]:
            raise DesignError(
                place,
                f"on {name} it reaches from {low:.4g} to {high:.4g} ({_REACH} SDs each way), which "
                "is more than can be drawn. Widen that dimension's range.",
            )


def _whitened(points: Floats) -> Floats:
    """With a mean of exactly 0, and a sample covariance (over n - 1) of exactly the identity."""
    left, _, right = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.asarray(np.sqrt(len(points) - 1) * left @ right)


def _likeliest(points: Floats, parts: Sequence[Distribution]) -> list[str]:
    labels = list(dict.fromkeys(each.label for each in parts))
    weights = [
        np.logaddexp.reduce([each.log_weight(points) for each in parts if each.label == label])
        for label in labels
    ]
    return [labels[index] for index in np.argmax(weights, axis=0)]


def _described(part: Distribution) -> str:
    whose = [part.label, *(" or ".join(levels) for levels in part.only.values()), *part.phases]
    moments = f"mean {_in_brackets(part.mean)}, covariance {_in_brackets(part.matrix.tolist())}"
    often = f", relative frequency {part.frequency}" if part.frequency > 1 else ""
    return f"{', '.join(whose)}: {moments}{often}"


def _in_brackets(values: Sequence[float] | Sequence[Sequence[float]]) -> str:
    parts = (_in_brackets(each) if isinstance(each, Sequence) else f"{each:.4g}" for each in values)
    return f"[{', '.join(parts)}]"
