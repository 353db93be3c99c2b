"""Items drawn afresh, for every block, from each category's multivariate normal."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictBool

from ...study.design.mistakes import DesignError, read_settings, require_known, require_levels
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

_SDS = 3.5  # this many SDs must fit in a range; truncation there shrinks an SD by 0.3%
_DIGITS = 6


class Distribution(Settings):
    """A multivariate normal. A category is a mixture if several have its label."""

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
        self._settings = read_settings(NormalSettings, design.normal or {}, "normal")

    def _in_use(self, phase: Phase, condition: Condition) -> list[Distribution]:
        return [
            part
            for part in self._settings.categories
            if applies(part.only, condition) and (not part.phases or phase.name in part.phases)
        ]

    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        assert phase.block is not None
        parts = self._in_use(phase, condition)
        share = phase.block // sum(part.frequency for part in parts)
        labels = [part.label for part in parts for _ in range(share * part.frequency)]
        while True:
            points = np.concatenate(
                [self._sample(part, share * part.frequency, rng) for part in parts]
            )
            answers = _likeliest(points, parts) if self._settings.probabilistic else labels
            yield [
                Exemplar(
                    dict(zip(self.design.dimensions, point, strict=True)), "", label, {}, answer
                )
                for point, label, answer in zip(points.tolist(), labels, answers, strict=True)
            ]

    def _sample(self, part: Distribution, count: int, rng: Random) -> Floats:
        """Draw points. One outside the dimensions' ranges could not be shown, so it is redrawn."""
        low, high = np.transpose(
            [dimension.range or () for dimension in self.design.dimensions.values()]
        )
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
                "label": part.label,
                "phases": ", ".join(part.phases) or "all",
                "frequency": part.frequency,
            }
            | {f"mean of {name}": mean for name, mean in zip(names, part.mean, strict=True)}
            | {
                f"covariance of {names[i]}, {names[j]}"
                if j > i
                else f"variance of {names[i]}": part.matrix[i, j]
                for i, j in zip(*np.triu_indices(len(names)), strict=True)
            }
            for part in self._settings.categories
            if applies(part.only, condition)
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

    def check_block(self, phase: Phase, condition: Condition, place: str) -> None:
        assert phase.block is not None
        counts = [part.frequency for part in self._in_use(phase, condition)]
        where = f"phase '{phase.name}' ({condition_name(condition)})"
        if not counts:
            raise DesignError(place, f"[[normal.categories]] has none for {where}. Add one.")
        if phase.block % sum(counts):
            raise DesignError(
                f"{place}.block",
                f"the frequencies in {where} come to {sum(counts)}. Use a multiple.",
            )
        fewest = len(self.design.dimensions) + 1
        if self._settings.match_moments and phase.block // sum(counts) * min(counts) < fewest:
            raise DesignError(
                f"{place}.block",
                f"matching moments takes {fewest} items of each category in a block. Lengthen it.",
            )


def _check_distribution(design: Design, part: Distribution, place: str) -> None:
    require_known(f"{place}.label", [part.label], design.labels, "a label")
    require_known(f"{place}.phases", part.phases, design.phase_names, "a phase")
    require_levels(f"{place}.only", part.only, design.factors)
    size = len(design.dimensions)
    if bool(part.sd) == bool(part.covariance) or (part.covariance and part.correlation):
        raise DesignError(place, "give `sd` and any `correlation`, or else `covariance`.")
    lists = [part.mean, part.sd or part.covariance, *part.covariance]
    if any(len(values) != size for values in lists):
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
        low, high = mean - _SDS * sd, mean + _SDS * sd
        if low < dimension.range[0] or high > dimension.range[1]:
            raise DesignError(
                place,
                f"on {name} it reaches from {low:.4g} to {high:.4g} ({_SDS} SDs each way), which "
                "is more than can be drawn. Widen that dimension's range.",
            )


def _whitened(points: Floats) -> Floats:
    """The points with a mean of exactly 0, and the identity as their covariance (over n - 1)."""
    left, _, right = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.asarray(np.sqrt(len(points) - 1) * left @ right)


def _likeliest(points: Floats, parts: Sequence[Distribution]) -> list[str]:
    labels = list(dict.fromkeys(part.label for part in parts))
    weights = [
        np.logaddexp.reduce([part.log_weight(points) for part in parts if part.label == label])
        for label in labels
    ]
    return [labels[index] for index in np.argmax(weights, axis=0)]


def _described(part: Distribution) -> str:
    names = [part.label, *(" or ".join(levels) for levels in part.only.values()), *part.phases]
    moments = f"mean {_in_brackets(part.mean)}, covariance {_in_brackets(part.matrix.tolist())}"
    frequency = f", relative frequency {part.frequency}" if part.frequency > 1 else ""
    return f"{', '.join(names)}: {moments}{frequency}"


def _in_brackets(values: Sequence[float] | Sequence[Sequence[float]]) -> str:
    parts = (
        _in_brackets(value) if isinstance(value, Sequence) else f"{value:.4g}" for value in values
    )
    return f"[{', '.join(parts)}]"
