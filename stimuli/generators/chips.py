"""The four category structures of the chip task (Kittur, Holyoak & Hummel, 2006).

A category has a prototype on four binary dimensions. Each exemplar type differs from it on one.
The deterministic structure drops one type, whose dimension then predicts the category perfectly.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field, StrictInt

from ...study.design.mistakes import DesignError, read_settings, require_known
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import Condition, Features, Name, Settings
from ..appearance import Appearance
from .base import Exemplar, ItemGenerator, Random

RELATIONS = ("larger", "darker", "above", "front")
FEATURES = ("octagon_size", "octagon_shade", "square_size", "square_shade")
_FACTORS = {"type": ("relational", "featural"), "structure": ("family", "deterministic")}


class ChipSettings(Settings):
    diagnostic: Annotated[tuple[Annotated[StrictInt, Field(ge=1, le=4)], ...], Field(min_length=1)]
    featural_octagon: tuple[Name, Name]
    featural_square: tuple[Name, Name]


class Chips(ItemGenerator):
    what_varies = "the perfectly diagnostic dimension"

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._settings = read_settings(ChipSettings, design.chips or {}, "chips")
        self.variants = self._settings.diagnostic

    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        assert phase.block is not None and variant is not None
        types = self._exemplar_types(condition, variant)
        is_deterministic = condition["structure"] == "deterministic"
        tags = {"diagnostic": _relevant(condition)[variant - 1] if is_deterministic else ""}
        while True:
            yield [
                Exemplar(self._chip(condition, values, rng), "", label, tags)
                for label, values in types * (phase.block // len(types))
            ]

    def _exemplar_types(
        self, condition: Condition, diagnostic: int
    ) -> list[tuple[str, tuple[int, ...]]]:
        """Each type's label and four values. The first label's prototype is all ones."""
        dropped = diagnostic if condition["structure"] == "deterministic" else None
        return [
            (label, tuple(prototype ^ (dimension == exception) for dimension in range(1, 5)))
            for label, prototype in zip(self.design.labels, (1, 0), strict=True)
            for exception in range(1, 5)
            if exception != dropped
        ]

    def _chip(self, condition: Condition, values: tuple[int, ...], rng: Random) -> Features:
        """One chip of an exemplar type, on all eight dimensions."""
        design, settings = self.design, self._settings
        chip: Features = {}
        if condition["type"] == "relational":
            relations = values
            for quality, octagon_higher in zip(("size", "shade"), values, strict=False):
                levels = design.dimensions[f"octagon_{quality}"].values
                first, step = divmod(
                    int(rng.random() * len(levels) * (len(levels) - 1)), len(levels) - 1
                )
                low, high = sorted((first, (first + 1 + step) % len(levels)))
                chip[f"octagon_{quality}"] = levels[high if octagon_higher else low]
                chip[f"square_{quality}"] = levels[low if octagon_higher else high]
        else:
            relations = (1, 1, *divmod(int(4 * rng.random()), 2))
            for name, value in zip(FEATURES, values, strict=True):
                octagon = name.startswith("octagon")
                pair = settings.featural_octagon if octagon else settings.featural_square
                chip[name] = pair[value]
        return chip | {name: str(value) for name, value in zip(RELATIONS, relations, strict=True)}

    def structure(self, condition: Condition) -> list[dict[str, object]]:
        return [
            {"label": label, **dict(zip(_relevant(condition), values, strict=True))}
            for label, values in self._exemplar_types(condition, self._settings.diagnostic[0])
        ]

    def method(self) -> str:
        return (
            "Relational categories were defined by whether the octagon was larger, darker, above "
            "and in front; featural ones by each shape's size and shade. A family-resemblance "
            "exemplar differed from its prototype on one of the four dimensions; the "
            "deterministic structure dropped one exemplar type, leaving one dimension perfectly "
            "diagnostic."
        )

    def check(self, appearance: Appearance) -> None:
        """Refuse a design in which the logged relations would not be the ones on the screen."""
        design = self.design
        if len(design.labels) != 2 or design.contexts:
            raise DesignError(
                "chips", "the chip task has two labels and no contexts. Restore them."
            )
        for factor, levels in _FACTORS.items():
            if factor not in design.factors:
                raise DesignError(
                    "factors", f"the chip task needs the factor '{factor}'. Restore it."
                )
            require_known(
                f"factors.{factor}", design.factors[factor], levels, "a level of this task"
            )
        if set(design.dimensions) != {*RELATIONS, *FEATURES} or any(
            design.dimensions[name].values != ("0", "1") for name in RELATIONS
        ):
            raise DesignError(
                "dimensions", "the chip task needs the template's eight. Restore them."
            )
        if design.rearranges_features or len(appearance.sets) > 1:
            raise DesignError(
                "chips",
                "its relations fix what each feature shows, so sortal does not support "
                "exchanging features here. Use only [stimulus], and counterbalance `diagnostic`.",
            )
        _check_looks(design, appearance)
        _check_featural_levels(design, self._settings)
        super().check(appearance)

    def check_block(self, phase: Phase, condition: Condition, place: str) -> None:
        n_types = len(self._exemplar_types(condition, 1))
        if phase.block and phase.block % n_types:
            raise DesignError(
                f"{place}.block",
                f"{phase.block} trials cannot show the {n_types} exemplar types of the "
                f"{condition['structure']} structure equally often. Use a multiple of 24.",
            )


def _relevant(condition: Condition) -> tuple[str, ...]:
    return RELATIONS if condition["type"] == "relational" else FEATURES


def _check_looks(design: Design, appearance: Appearance) -> None:
    assert design.stimulus is not None
    maps, looks = design.stimulus.features, appearance.sets[0].levels
    for name in (*FEATURES, "above", "front"):
        if design.stimulus.kind != "chips" or name not in maps or maps[name].dimension != name:
            raise DesignError(
                "stimulus", f"a chip's '{name}' must show that dimension. Restore it."
            )
    for name in ("above", "front"):
        if looks[name] != ("square", "octagon"):
            raise DesignError(f"stimulus.features.{name}", 'use levels = ["square", "octagon"].')
    for quality in ("size", "shade"):
        octagon, square = f"octagon_{quality}", f"square_{quality}"
        same = design.dimensions[octagon].values == design.dimensions[square].values
        if (
            not same
            or looks[octagon] != looks[square]
            or sorted(set(looks[square])) != [*looks[square]]
        ):
            raise DesignError(
                f"stimulus.features.{octagon}",
                "give the octagon and the square the same values and the same rising levels.",
            )


def _check_featural_levels(design: Design, settings: ChipSettings) -> None:
    used = (*settings.featural_square, *settings.featural_octagon)
    for name in FEATURES:
        values = design.dimensions[name].values
        require_known("chips", used, values, f"a value of {name}")
        ranks = [values.index(value) for value in used]
        if len(set(ranks)) < 4 or max(ranks[:2]) > min(ranks[2:]):
            raise DesignError(
                "chips.featural_octagon",
                "relative size and shade must never vary in the featural conditions. Give each "
                "shape two different values, the octagon's both above the square's.",
            )
