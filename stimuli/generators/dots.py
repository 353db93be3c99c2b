"""Dot patterns, distorted from a random prototype for each category (Posner & Keele, 1968).

Dots lie on a grid. A prototype fills its middle, and a distortion moves each dot to a random cell
of one of five rings around its place.
"""

import itertools
import math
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
    Features,
    Name,
    Pattern,
    Settings,
    SomeNames,
    applies,
    condition_name,
)
from ...study.errors import counted, listed, series
from ...study.seeds import random_stream
from ..appearance import Appearance
from .base import Exemplar, ItemGenerator, Random

GRID, _MIDDLE = 25, 15  # half the side of the whole grid, and of the prototypes' part

# For each level of distortion, the probability of each ring. A level is named after its approximate
# entropy, in bits per dot.
RING_CHANCES: dict[float, tuple[float, ...]] = {
    0: (1, 0, 0, 0, 0),
    1: (0.88, 0.10, 0.015, 0.004, 0.001),
    2: (0.75, 0.15, 0.05, 0.03, 0.02),
    3: (0.59, 0.20, 0.16, 0.03, 0.02),
    4: (0.36, 0.48, 0.06, 0.05, 0.05),
    5: (0.20, 0.30, 0.40, 0.05, 0.05),
    6: (0, 0.40, 0.32, 0.15, 0.13),
    7.7: (0, 0.24, 0.16, 0.30, 0.30),
}


def _rings() -> list[list[tuple[int, int]]]:
    """Squares with sides of 1, 3, 5, 10 and 20 cells, each without the one inside it."""
    squares = [
        set(itertools.product(range(-(side // 2), side - side // 2), repeat=2))
        for side in (0, 1, 3, 5, 10, 20)
    ]
    return [
        sorted((x, y) for x, y in outer - inner) for inner, outer in itertools.pairwise(squares)
    ]


RINGS = _rings()


class PatternSet(Settings):
    name: Name
    distortion: float | str | tuple[float, ...]
    count: Count = 1
    fresh: StrictBool = False
    only: Pattern = {}
    phases: SomeNames = ()

    @property
    def chances(self) -> tuple[float, ...]:
        """The probability of each ring. Empty for unrelated patterns, or an unknown level."""
        if isinstance(self.distortion, tuple):
            return self.distortion
        return () if isinstance(self.distortion, str) else RING_CHANCES.get(self.distortion, ())


class DotSettings(Settings):
    same_prototypes: StrictBool = False
    sets: Annotated[tuple[PatternSet, ...], Field(min_length=1)]


class DotPatterns(ItemGenerator):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._settings = read_settings(DotSettings, design.dots or {}, "dots")

    def _in_use(self, phase: Phase, condition: Condition) -> list[tuple[PatternSet, str]]:
        """A set and a label for each pattern. Unrelated patterns have no label."""
        return [
            (dot_set, label)
            for dot_set in self._settings.sets
            if applies(dot_set.only, condition)
            and (not dot_set.phases or phase.name in dot_set.phases)
            for label in ([""] if dot_set.distortion == "unrelated" else self.design.labels)
            for _ in range(dot_set.count)
        ]

    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        assert phase.block is not None
        design, wanted = self.design, self._in_use(phase, condition)
        problem = [condition[name] for name in design.within]
        prototype_seed = design.seed if self._settings.same_prototypes else seed
        prototypes = {
            label: self._prototype(random_stream(prototype_seed, "prototype", label, *problem))
            for label in design.labels
        }

        def pattern(dot_set: PatternSet, label: str, rng: Random) -> Exemplar:
            if dot_set.distortion == "unrelated":
                cells = self._prototype(rng)
            else:
                cells = distorted(prototypes[label], dot_set.chances, rng)
            features: Features = dict(zip(design.dimensions, cells.ravel().tolist(), strict=True))
            return Exemplar(features, "", label, {"pattern": dot_set.name})

        # Each pattern has its own random stream, so that it is the same in every phase.
        fixed = [
            pattern(dot_set, label, random_stream(seed, "pattern", dot_set.name, label, number))
            for (dot_set, label), alike in itertools.groupby(wanted)
            for number, _ in enumerate(alike)
        ]
        while True:
            yield [
                pattern(dot_set, label, rng) if dot_set.fresh else item
                for _ in range(phase.block // len(wanted))
                for (dot_set, label), item in zip(wanted, fixed, strict=True)
            ]

    def _prototype(self, rng: Random) -> NDArray[np.float64]:
        """Random positions for the dots, no two in the same cell."""
        side = 2 * _MIDDLE
        cells = rng.choice(side**2, len(self.design.dimensions) // 2, replace=False)
        return np.asarray(np.column_stack(np.divmod(cells, side)) - _MIDDLE, dtype=float)

    def structure(self, condition: Condition) -> list[dict[str, object]]:
        return [
            {"pattern": dot_set.name, "distortion": str(dot_set.distortion), "count": dot_set.count}
            | {"phases": ", ".join(dot_set.phases) or "all"}
            for dot_set in self._settings.sets
            if applies(dot_set.only, condition)
        ]

    def method(self) -> str:
        whom = "once for everyone" if self._settings.same_prototypes else "for each participant"
        return (
            f"Each category had a prototype of {len(self.design.dimensions) // 2} dots, placed at "
            f"random {whom} in the middle {2 * _MIDDLE} by {2 * _MIDDLE} cells of a grid. The "
            f"patterns were {series(map(_described, self._settings.sets))}."
        )

    def check(self, appearance: Appearance) -> None:
        design = self.design
        ranges = {dimension.range for dimension in design.dimensions.values()}
        if ranges != {(-GRID, GRID)} or len(design.dimensions) % 2 or len(design.dimensions) > 200:
            raise DesignError(
                "dimensions",
                f"[dots] needs an x and a y for each of up to 100 dots, all with "
                f"range = [-{GRID}, {GRID}].",
            )
        if design.contexts:
            raise DesignError("contexts", "sortal does not support them with [dots]. Remove them.")
        for number, dot_set in enumerate(self._settings.sets, 1):
            place, chances = f"dots.sets[{number}]", dot_set.chances
            is_usable = (
                len(chances) == len(RINGS) and min(chances) >= 0 and abs(sum(chances) - 1) < 1e-9
            )
            if not (is_usable or dot_set.distortion == "unrelated"):
                raise DesignError(
                    f"{place}.distortion",
                    f'give a level ({listed(RING_CHANCES)}), "unrelated", or five chances '
                    "that add up to 1.",
                )
            require_known(f"{place}.phases", dot_set.phases, design.phase_names, "a phase")
            require_levels(f"{place}.only", dot_set.only, design.factors)
        super().check(appearance)

    def check_block(self, phase: Phase, condition: Condition, place: str) -> None:
        wanted = self._in_use(phase, condition)
        where = f"'{phase.name}' ({condition_name(condition)})"
        sets = [dot_set for dot_set, _ in itertools.groupby(wanted, lambda pair: pair[0])]
        if not wanted:
            raise DesignError(place, f"[[dots.sets]] has none for {where}. Add one.")
        if len({dot_set.name for dot_set in sets}) < len(sets):
            raise DesignError("dots.sets", f"two sets of {where} have one name. Rename one.")
        if (phase.block or 0) % len(wanted):
            raise DesignError(
                f"{place}.block", f"{where} has {counted(len(wanted), 'pattern')}. Use a multiple."
            )
        if (phase.feedback or phase.criterion) and not all(label for _, label in wanted):
            raise DesignError(
                place,
                "feedback and criteria need labels, and unrelated patterns have none. "
                "Give that set its `phases`.",
            )


def distorted(
    prototype: NDArray[np.float64], chances: Sequence[float], rng: Random
) -> NDArray[np.float64]:
    rings = (RINGS[ring] for ring in rng.choice(len(RINGS), len(prototype), p=chances))
    return np.asarray(prototype + [ring[rng.integers(len(ring))] for ring in rings])


def bits_of(chances: Sequence[float]) -> float:
    """The entropy, in bits, of where a distortion moves one dot."""
    return sum(p * math.log2(len(ring) / p) for p, ring in zip(chances, RINGS, strict=True) if p)


def _described(dot_set: PatternSet) -> str:
    if dot_set.distortion == "unrelated":
        what = counted(dot_set.count, "unrelated pattern")
    elif dot_set.distortion == 0:
        what = "the prototypes"
    else:
        bits = bits_of(dot_set.chances)
        what = f"{counted(dot_set.count, 'distortion')} of each prototype at {bits:.1f} bits a dot"
    notes = [dot_set.name, *(" or ".join(levels) for levels in dot_set.only.values())]
    return f"{what}{', new in every block' if dot_set.fresh else ''} ({'; '.join(notes)})"
