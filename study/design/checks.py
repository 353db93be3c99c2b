"""Checks that span several settings of a design."""

import graphlib
import math
import re

from ..errors import counted
from ..tables.table import is_missing
from .logged import reserved_in
from .mistakes import DesignError, require_known, require_levels
from .phase_checks import check_phases, require_keys
from .question_checks import check_around_trials
from .schema import Design
from .texts import texts_of

MOST_FACTORS, _MOST_CONDITIONS, _MOST_PROBLEMS = 10, 10_000, 50
_FOR_IMPORTED_DATA_TOO = ("given", "imported", "questions", "trial", "practice", "labels")


def check_design(design: Design) -> None:
    _check_size(design)
    _check_factors(design)
    _check_dimensions(design)
    if not design.runnable:
        _check_imported(design)
    check_phases(design)
    _check_names(design)
    if design.runnable:
        _check_source(design)
        _check_presentation(design)
        check_around_trials(design)
        if design.online and (objection := design.online.objection()):
            raise DesignError(f"online.{objection[0]}", objection[1])
        for setting, text, allowed, *_ in texts_of(design):
            used = re.findall(r"\{(\w*)\}", text)
            require_known(setting, used, allowed, "a placeholder of this text")


def _check_size(design: Design) -> None:
    n_conditions = math.prod(map(len, design.factors.values()))
    if len(design.factors) > MOST_FACTORS or n_conditions > _MOST_CONDITIONS:
        raise DesignError(
            "factors",
            f"{counted(len(design.factors), 'factor')} make {counted(n_conditions, 'condition')}, "
            f"and the limits are {MOST_FACTORS} and {_MOST_CONDITIONS:,}. Keep only what is "
            "crossed between participants.",
        )
    if design.within and len(design.problems) > _MOST_PROBLEMS:
        raise DesignError(
            "within",
            f"each person would have {len(design.problems):,} problems, and the limit is "
            f"{_MOST_PROBLEMS}. Vary a factor between participants, or make it a column of items.",
        )


def _check_factors(design: Design) -> None:
    require_known("problem", filter(None, [design.problem]), design.factors, "a factor")
    require_known("within", design.within, design.factors, "a factor")
    require_known("given", design.given, design.between, "a between-subjects factor")
    for contrast in design.analysis.contrasts:
        require_levels("analysis.contrasts", contrast, design.factors)


def _check_imported(design: Design) -> None:
    sections = {"": design} | {f"phases[{n}].": phase for n, phase in enumerate(design.phases, 1)}
    for place, section in sections.items():
        for name in section.later_settings():
            if name not in _FOR_IMPORTED_DATA_TOO:
                raise DesignError(
                    f"{place}{name}",
                    "this is for a study that sortal runs, and this one has no section of items, "
                    "such as [items]. Add one or, for imported data, remove the setting.",
                )


def _check_names(design: Design) -> None:
    reserved = reserved_in(design)
    for section, names in (("factors", design.factors), ("dimensions", design.dimensions)):
        for name in names:
            if name in reserved or (name in design.factors and name in design.dimensions):
                raise DesignError(f"{section}.{name}", "another column has this name. Rename it.")
    for label in design.all_labels:
        if is_missing(label) and design.runnable:
            raise DesignError("labels", f"'{label}' would be read as a missing value. Rename it.")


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


def _check_source(design: Design) -> None:
    if len(names := [name for name in design.generators if name != "items"]) > 1:
        raise DesignError(
            names[1], f"trials come from [{names[0]}] or from [{names[1]}]. Remove one of them."
        )
    if design.imported:
        raise DesignError("imported", "this section is for imported data. Remove it.")
    if design.problem:
        raise DesignError(
            "problem", f'this is for imported data. Write within = ["{design.problem}"] instead.'
        )
    if design.stimulus is None:
        raise DesignError(
            "stimulus", "the section is missing. Add it, to say what items look like."
        )
    if design.stimulus.then and len(design.stimulus.sets) != len(design.problems):
        raise DesignError(
            "stimulus.then",
            f"a person has {counted(len(design.problems), 'problem')}, and [stimulus] is the first "
            f"one's look. Give {len(design.problems) - 1} more, or none.",
        )
    if design.items and design.items.shuffle_contexts:
        require_levels("items.shuffle_contexts", design.items.shuffle_contexts, design.factors)


def _check_presentation(design: Design) -> None:
    if len(design.keys) != len(design.labels):
        raise DesignError("keys", f"list one key for each of the {len(design.labels)} labels.")
    if design.shown_labels and len(design.shown_labels) != len(design.labels):
        raise DesignError(
            "shown_labels", f"list a name for each of the {len(design.labels)} labels."
        )
    require_keys("keys", design.keys)
    colours = design.context_colours
    if not len(colours) == len(set(colours)) == len(design.contexts):
        raise DesignError("context_colours", "list a different colour for each of the contexts.")
    display = design.display
    if display.units == "degrees" and not (display.monitor_width_cm and display.distance_cm):
        raise DesignError(
            "display.units", "degrees need monitor_width_cm and distance_cm. Add them."
        )
