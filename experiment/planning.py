"""A participant's planned trials, and checking that a design can give them."""

from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.generators.base import generator_of
from ..stimuli.ordering import in_order
from ..study.design.checks import DesignError
from ..study.design.schema import Condition, Design
from ..study.errors import SortalError
from ..study.trial import Trial
from .trial_kinds.base import kinds_of


def plan_trials(
    design: Design, condition: Condition, variant: int | None, seed: int
) -> list[Trial]:
    generator, kinds = generator_of(design), kinds_of(design)
    return [
        Trial(phase.name, block, *item, *kinds[phase.name].procedure(item, phase))
        for phase in design.phases
        for block, item in in_order(generator, phase, condition, variant, seed)
    ]


def checked_appearance(design: Design, folder: Path) -> Appearance:
    """Refuses a design whose items cannot be made, drawn or presented."""
    path = folder / "study.toml"
    if not design.runnable:
        raise SortalError(
            f"{path} describes imported data, and has no stimuli to show. Start a study that can "
            "be run with `sortal new`."
        )
    try:
        appearance = Appearance(design, folder)
        generator_of(design).check(appearance)
        kinds_of(design)
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return appearance
