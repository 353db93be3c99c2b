"""Checks that span several settings of a design."""

import graphlib
import math
import re
import string
from collections.abc import Collection, Iterable

from ..errors import choose_from, counted, listed
from ..tables.table import is_missing
from .items import items_for
from .reserved import reserved_in
from .schema import MOST_TRIALS, Condition, Design, Phase, condition_name

# Keys that PsychoPy names alike on Windows, macOS and Linux. Space and Escape are taken.
RESPONSE_KEYS = (
    *string.ascii_lowercase,
    *string.digits,
    *("left", "right", "up", "down", "comma", "period", "slash", "semicolon"),
)
MOST_FACTORS, _MOST_CONDITIONS = 10, 10_000
_PLACEHOLDERS = {
    "key_check": {"key", "label"},
    "reminder": {"key", "label"},
    "correct": {"label"},
    "wrong": {"label"},
}


class DesignError(Exception):
    """A fault in a design. Whoever catches it knows the file, and names it."""

    def __init__(self, setting: str, problem: str) -> None:
        super().__init__(f"{setting}: {problem}")


def require_known(setting: str, names: Iterable[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise DesignError(setting, f"'{name}' is not {what}. {choose_from(name, known)}")


def check_design(design: Design) -> None:
    _check_size(design)
    _check_names(design)
    _check_dimensions(design)
    for number, phase in enumerate(design.phases, 1):
        _check_phase(design, phase, f"phases[{number}]")
    require_known("problem", filter(None, [design.problem]), design.factors, "a factor")
    for contrast in design.analysis.contrasts:
        _check_pattern(design, "analysis.contrasts", contrast)
    if design.runnable:
        _check_source(design)
        _check_presentation(design)
        _check_texts(design)


def _check_size(design: Design) -> None:
    n_conditions = math.prod(map(len, design.factors.values()))
    if len(design.factors) > MOST_FACTORS or n_conditions > _MOST_CONDITIONS:
        raise DesignError(
            "factors",
            f"{counted(len(design.factors), 'factor')} make {counted(n_conditions, 'condition')}, "
            f"and the limits are {MOST_FACTORS} and {_MOST_CONDITIONS:,}. Keep only what is "
            "crossed between participants.",
        )


def _check_names(design: Design) -> None:
    for section, names in (("factors", design.factors), ("dimensions", design.dimensions)):
        for name in names:
            if name in reserved_in(design) or (
                name in design.factors and name in design.dimensions
            ):
                raise DesignError(f"{section}.{name}", "another column has this name. Rename it.")
    for label in design.labels:
        if is_missing(label):
            raise DesignError("labels", f"'{label}' would be read as a missing value. Rename it.")
    if len({phase.name for phase in design.phases}) < len(design.phases):
        raise DesignError("phases", "two phases have the same name. Rename one.")


def _check_dimensions(design: Design) -> None:
    parents = design.dimensions_of("nominal") + (["context"] if design.contexts else [])
    for name, dimension in design.dimensions.items():
        setting = f"dimensions.{name}"
        if dimension.kind == "nominal" and (not dimension.values or dimension.range):
            raise DesignError(setting, "give a nominal dimension `values`, and no `range`.")
        if dimension.kind == "continuous" and (dimension.values or dimension.depends_on):
            raise DesignError(setting, "only nominal dimensions take `values` and `depends_on`.")
        if dimension.range and dimension.range[0] >= dimension.range[1]:
            raise DesignError(f"{setting}.range", "write the lower end first, then a higher one.")
        require_known(f"{setting}.depends_on", dimension.depends_on, parents, "a nominal dimension")
    graph = {name: dimension.depends_on for name, dimension in design.dimensions.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        raise DesignError(
            "dimensions",
            f"the dependencies form a circle ({' -> '.join(cycle.args[1])}). Remove one of them.",
        ) from None


def _check_phase(design: Design, phase: Phase, setting: str) -> None:
    if phase.trial and not design.runnable:
        raise DesignError(f"{setting}.trial", "imported trials are all classifications. Remove it.")
    if phase.criterion is None:
        return
    if phase.block is None and design.items is None:
        raise DesignError(f"{setting}.block", "a criterion needs a block size. Add one.")
    if phase.max_trials is None and design.runnable:
        raise DesignError(f"{setting}.max_trials", "a criterion needs a cap on trials. Add one.")
    fewest = (phase.block or 1) * phase.criterion.streak
    if phase.max_trials is not None and phase.max_trials < fewest:
        raise DesignError(
            f"{setting}.max_trials",
            f"nobody can reach the criterion in {phase.max_trials} trials. Allow {fewest} or more.",
        )


def _check_source(design: Design) -> None:
    if len(design.generators) > 1:
        first, second, *_ = design.generators
        raise DesignError(
            second, f"trials come from [{first}] or from [{second}]. Remove one of them."
        )
    if design.problem:
        raise DesignError("problem", "only imported studies have several problems. Remove it.")
    if design.stimulus is None:
        raise DesignError(
            "stimulus", "the section is missing. Add it, to say what items look like."
        )
    if design.items and design.items.shuffle_contexts:
        _check_pattern(design, "items.shuffle_contexts", design.items.shuffle_contexts)


def _check_pattern(design: Design, setting: str, pattern: Condition) -> None:
    for factor, level in pattern.items():
        require_known(setting, [factor], design.factors, "a factor")
        require_known(setting, [level], design.factors[factor], f"a level of {factor}")


def _check_presentation(design: Design) -> None:
    if len(design.keys) != len(design.labels):
        raise DesignError("keys", f"list one key for each of the {len(design.labels)} labels.")
    require_known("keys", design.keys, RESPONSE_KEYS, "a key that can give a response")
    colours = design.context_colours
    if not len(colours) == len(set(colours)) == len(design.contexts):
        raise DesignError("context_colours", "list a different colour for each of the contexts.")
    display = design.display
    if display.units == "degrees" and not (display.monitor_width_cm and display.distance_cm):
        raise DesignError(
            "display.units", "degrees need monitor_width_cm and distance_cm. Add them."
        )


def _check_texts(design: Design) -> None:
    texts = {
        f"texts.{name}": (text, _PLACEHOLDERS.get(name, {"keys"})) for name, text in design.texts
    }
    for number, phase in enumerate(design.phases, 1):
        texts[f"phases[{number}].instructions"] = (phase.instructions, {"keys"})
    for setting, (text, allowed) in texts.items():
        used = re.findall(r"\{(\w*)\}", text)
        require_known(setting, used, sorted(allowed), "a placeholder of this text")


def check_item_use(design: Design) -> None:
    """Checks that need the item table, once it is loaded."""
    known = [*design.tags, *design.dimensions_of("nominal")]
    require_known(
        "analysis.transfer_by",
        design.analysis.transfer_by,
        known,
        "an item column or a nominal dimension",
    )
    for tag in design.tags:
        if tag in reserved_in(design) or tag in design.between or tag in design.dimensions:
            raise DesignError("items", f"another column is named '{tag}'. Rename the items' one.")
    if design.items is None:
        return
    for number, phase in enumerate(design.phases, 1):
        setting = f"phases[{number}]"
        if phase.block and phase.block > MOST_TRIALS:
            counts = sorted({len(items_for(design, phase, each)) for each in design.conditions})
            raise DesignError(
                f"{setting}.block",
                f"the conditions have {listed(counts, 8)} items, so the least block that shows "
                f"each equally often has {phase.block:,} trials, and the limit is {MOST_TRIALS:,}. "
                "Give the conditions the same number of items.",
            )
        _check_phase(design, phase, setting)
        for condition in design.conditions:
            items = items_for(design, phase, condition)
            whose = f"phase '{phase.name}' ({condition_name(condition)}) in {design.items.file}"
            if not items:
                raise DesignError(setting, f"there is no item for {whose}. Add its rows.")
            if (phase.feedback or phase.criterion) and not all(item.label for item in items):
                raise DesignError(
                    setting,
                    f"feedback and criteria need labels, and an item of {whose} has none. "
                    "Give it a label, or name its phase.",
                )
            if phase.block and phase.block % len(items):
                sizes = listed(len(items) * times for times in (1, 2, 3))
                raise DesignError(
                    f"{setting}.block",
                    f"{phase.block} trials cannot show the {len(items)} items of {whose} equally "
                    f"often. Use {sizes}, ..., or remove the line.",
                )
