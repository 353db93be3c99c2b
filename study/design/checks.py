"""Checks that span several settings of a design."""

import graphlib
import math
import re

from ..errors import counted
from ..tables.table import is_missing
from .logged import reserved_in
from .mistakes import (
    DesignError,
    Mistakes,
    gathered,
    require_none,
    unknown,
    unknown_levels,
)
from .phase_checks import check_overrides, check_phases, unknown_keys
from .question_checks import check_around_trials
from .schema import Design
from .texts import texts_of

MOST_FACTORS, _MOST_CONDITIONS, _MOST_PROBLEMS = 10, 10_000, 50
_FOR_IMPORTED_DATA_TOO = (
    "given",
    "imported",
    "questions",
    "trial",
    "practice",
    "labels",
    "shared_unit",
)


def check_design(design: Design) -> Mistakes:
    require_none(_check_size(design))  # the other checks go through every condition
    checks = [_check_factors, _check_dimensions, check_phases, _check_names]
    if design.runnable:
        checks += [_check_source, _check_presentation, _check_texts, _check_scanner]
    else:
        checks.append(_check_imported)
    yield from gathered(*(check(design) for check in checks))


def _check_texts(design: Design) -> Mistakes:
    if design.online and (objection := design.online.objection()):
        yield DesignError(f"online.{objection[0]}", objection[1])
    if gathered(check_overrides(design)):
        return
    for setting, text, allowed, *_ in texts_of(design):
        used = re.findall(r"\{(\w*)\}", text)
        yield from unknown(setting, used, allowed, "a placeholder of this text")
    yield from check_around_trials(design)


def _check_scanner(design: Design) -> Mistakes:
    if scanner := design.scanner:
        yield from unknown_keys("scanner.trigger", [scanner.trigger])
        yield from unknown("scanner.phases", scanner.phases, design.phase_names, "a phase")


def _check_size(design: Design) -> Mistakes:
    n_conditions = math.prod(map(len, design.factors.values()))
    if len(design.factors) > MOST_FACTORS or n_conditions > _MOST_CONDITIONS:
        yield DesignError(
            "factors",
            f"{counted(len(design.factors), 'factor')} make {counted(n_conditions, 'condition')}, "
            f"and the limits are {MOST_FACTORS} and {_MOST_CONDITIONS:,}. Keep only what is "
            "crossed between participants.",
        )
    if design.within and len(design.problems) > _MOST_PROBLEMS:
        yield DesignError(
            "within",
            f"each person would have {len(design.problems):,} problems, and the limit is "
            f"{_MOST_PROBLEMS}. Vary a factor between participants, or make it a column of items.",
        )


def _check_factors(design: Design) -> Mistakes:
    yield from unknown("problem", filter(None, [design.problem]), design.factors, "a factor")
    yield from unknown("within", design.within, design.factors, "a factor")
    yield from unknown("given", design.given, design.between, "a between-subjects factor")
    for contrast in design.analysis.contrasts:
        yield from unknown_levels("analysis.contrasts", contrast, design.factors)


def _check_imported(design: Design) -> Mistakes:
    sections = {"": design} | {f"phases[{n}].": phase for n, phase in enumerate(design.phases, 1)}
    for place, section in sections.items():
        for name in section.later_settings():
            if name not in _FOR_IMPORTED_DATA_TOO:
                yield DesignError(
                    f"{place}{name}",
                    "this is for a study that sortal runs, and this one has no section of items, "
                    "such as [items]. Add one or, for imported data, remove the setting.",
                )


def _check_names(design: Design) -> Mistakes:
    if design.added_columns:
        yield DesignError("added_columns", "sortal fills this in itself. Remove the section.")
    reserved = reserved_in(design)
    for section, names in (("factors", design.factors), ("dimensions", design.dimensions)):
        for name in names:
            if name in reserved or (name in design.factors and name in design.dimensions):
                yield DesignError(f"{section}.{name}", "another column has this name. Rename it.")
    for label in design.all_labels:
        if is_missing(label) and design.runnable:
            yield DesignError("labels", f"'{label}' would be read as a missing value. Rename it.")


def _check_dimensions(design: Design) -> Mistakes:
    parents = design.dimensions_of("nominal") + (["context"] if design.contexts else [])
    for name, dimension in design.dimensions.items():
        setting = f"dimensions.{name}"
        if dimension.kind == "nominal" and (not dimension.values or dimension.range):
            yield DesignError(setting, "give a nominal dimension `values`, and no `range`.")
        if dimension.kind == "continuous" and (dimension.values or dimension.depends_on):
            yield DesignError(setting, "only nominal dimensions take `values` and `depends_on`.")
        if dimension.kind == "continuous" and dimension.relation:
            yield DesignError(f"{setting}.relation", "only a nominal dimension can be a relation.")
        if dimension.range and dimension.range[0] >= dimension.range[1]:
            yield DesignError(f"{setting}.range", "write the lower end first, then a higher one.")
        yield from unknown(
            f"{setting}.depends_on", dimension.depends_on, parents, "a nominal dimension"
        )
    graph = {name: dimension.depends_on for name, dimension in design.dimensions.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        yield DesignError(
            "dimensions",
            f"the dependencies form a circle ({' -> '.join(cycle.args[1])}). Remove one of them.",
        )


def _check_source(design: Design) -> Mistakes:
    if len(names := [name for name in design.generators if name != "items"]) > 1:
        yield DesignError(
            names[1], f"trials come from [{names[0]}] or from [{names[1]}]. Remove one of them."
        )
    if design.imported:
        yield DesignError("imported", "this section is for imported data. Remove it.")
    if design.problem:
        yield DesignError(
            "problem", f'this is for imported data. Write within = ["{design.problem}"] instead.'
        )
    if design.stimulus is None:
        yield DesignError(
            "stimulus", "the section is missing. Add it, to say what items look like."
        )
    elif design.stimulus.then and len(design.stimulus.sets) != len(design.problems):
        yield DesignError(
            "stimulus.then",
            f"a person has {counted(len(design.problems), 'problem')}, and [stimulus] is the first "
            f"one's look. Give {len(design.problems) - 1} more, or none.",
        )
    if design.items and design.items.shuffle_contexts:
        yield from unknown_levels(
            "items.shuffle_contexts", design.items.shuffle_contexts, design.factors
        )


def _check_presentation(design: Design) -> Mistakes:
    if len(design.keys) != len(design.labels):
        yield DesignError("keys", f"list one key for each of the {len(design.labels)} labels.")
    if design.shown_labels and len(design.shown_labels) != len(design.labels):
        yield DesignError(
            "shown_labels", f"list a name for each of the {len(design.labels)} labels."
        )
    yield from unknown_keys("keys", design.keys)
    colours = design.context_colours
    if not len(colours) == len(set(colours)) == len(design.contexts):
        yield DesignError("context_colours", "list a different colour for each of the contexts.")
    display = design.display
    if display.units == "degrees" and not (display.monitor_width_cm and display.distance_cm):
        yield DesignError(
            "display.units", "degrees need monitor_width_cm and distance_cm. Add them."
        )
