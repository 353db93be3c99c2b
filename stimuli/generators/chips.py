"""The four category structures of the chip task (Kittur, Holyoak & Hummel, 2006).

A category has a prototype on four binary dimensions. Each exemplar type differs from it on one.
The deterministic structure drops one type, whose dimension then predicts the category perfectly.
"""

import numpy as np

from ...study.design.checks import DesignError, require_known
from ...study.design.schema import Condition, Design, Features
from ..appearance import Appearance

RELATIONS = ("larger", "darker", "above", "front")
FEATURES = ("octagon_size", "octagon_shade", "square_size", "square_shade")
_FACTORS = {"type": ("relational", "featural"), "structure": ("family", "deterministic")}

Exemplar = tuple[str, tuple[int, ...]]


def exemplar_types(design: Design, condition: Condition, diagnostic: int | None) -> list[Exemplar]:
    """Each type's label and four values. The first label's prototype is all ones."""
    dropped = diagnostic if condition["structure"] == "deterministic" else None
    return [
        (label, tuple(prototype ^ (dimension == exception) for dimension in range(1, 5)))
        for label, prototype in zip(design.labels, (1, 0), strict=True)
        for exception in range(1, 5)
        if exception != dropped
    ]


def diagnostic_name(condition: Condition, diagnostic: int | None) -> str:
    if condition["structure"] != "deterministic" or diagnostic is None:
        return ""
    return (RELATIONS if condition["type"] == "relational" else FEATURES)[diagnostic - 1]


def draw_chip(
    design: Design, condition: Condition, values: tuple[int, ...], rng: np.random.Generator
) -> Features:
    """One chip of an exemplar type, on all eight dimensions."""
    assert design.chips is not None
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
            pair = design.chips.featural_octagon if octagon else design.chips.featural_square
            chip[name] = pair[value]
    return chip | {name: str(value) for name, value in zip(RELATIONS, relations, strict=True)}


def check_chips(design: Design, appearance: Appearance) -> None:
    """Refuse a design in which the logged relations would not be the ones on the screen."""
    if len(design.labels) != 2 or design.contexts:
        raise DesignError("chips", "the chip task has two labels and no contexts. Restore them.")
    for factor, levels in _FACTORS.items():
        if factor not in design.factors:
            raise DesignError("factors", f"the chip task needs the factor '{factor}'. Restore it.")
        require_known(f"factors.{factor}", design.factors[factor], levels, "a level of this task")
    if set(design.dimensions) != {*RELATIONS, *FEATURES} or any(
        design.dimensions[name].values != ("0", "1") for name in RELATIONS
    ):
        raise DesignError("dimensions", "the chip task needs the template's eight. Restore them.")
    _check_looks(design, appearance)
    _check_featural_levels(design)
    for number, phase in enumerate(design.phases, 1):
        if phase.block is None or phase.max_trials is None:
            raise DesignError(f"phases[{number}]", "give the phase a block and max_trials.")
        for condition in design.conditions:
            n_types = len(exemplar_types(design, condition, 1))
            if phase.block % n_types:
                raise DesignError(
                    f"phases[{number}].block",
                    f"{phase.block} trials cannot show the {n_types} exemplar types of the "
                    f"{condition['structure']} structure equally often. Use a multiple of 24.",
                )


def _check_looks(design: Design, appearance: Appearance) -> None:
    assert design.stimulus is not None
    maps, looks = design.stimulus.features, appearance.levels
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


def _check_featural_levels(design: Design) -> None:
    assert design.chips is not None
    used = (*design.chips.featural_square, *design.chips.featural_octagon)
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
