"""Checks of `[analysis]`, once the item table is loaded."""

from collections import Counter
from collections.abc import Collection

from .analyses import BLOCK, CHANGES, CONTEXT_CHANGE, PERSON_MEASURES, DeclaredTest
from .logged import BETWEEN, PAIR, WITHIN, has_kind, has_ratings, has_recognition
from .mistakes import (
    DesignError,
    Mistakes,
    gathered,
    unknown,
)
from .schema import Design


def check_analysis(design: Design) -> Mistakes:
    settings = design.analysis
    yield from unknown(
        "analysis.transfer_by",
        settings.transfer_by,
        [*design.tags, *design.dimensions_of("nominal")],
        "an item column or a nominal dimension",
    )
    yield from unknown("analysis.axis_names", settings.axis_names, design.dimensions, "a dimension")
    if settings.boundaries and len(design.dimensions) != 2:
        yield DesignError("analysis.boundaries", "only two dimensions make a map. Remove them.")
    if not 0 < settings.rt_limits[0] < 60:
        yield DesignError("analysis.rt_limits", "give two times above 0, in seconds.")
    for name in settings.covariates:
        if name in design.factors:
            yield DesignError("analysis.covariates", f"'{name}' is a factor already. Leave it out.")
    recoded = Counter(label for labels in settings.recode.values() for label in labels)
    yield from unknown("analysis.recode", recoded, design.labels, "a label")
    for label, count in recoded.items():
        if count > 1:
            yield DesignError("analysis.recode", f"'{label}' is in two classes. Keep it in one.")
    for number, test in enumerate(settings.tests, 1):
        place = f"analysis.tests[{number}]"
        yield from gathered(_check_test(design, test, place), _check_names(design, test, place))


def _check_test(design: Design, test: DeclaredTest, place: str) -> Mistakes:
    if [bool(test.effect), bool(test.contrast), test.against is not None].count(True) != 1:
        raise DesignError(place, "give one of `effect`, `contrast` and `against`.")
    if test.versus and (set(test.versus) != set(test.contrast) or test.versus == test.contrast):
        yield DesignError(f"{place}.versus", "give other levels of the factors in `contrast`.")
    if (test.measure == "response") != bool(test.response):
        yield DesignError(place, 'measure = "response" and `response` go together. Give both.')
    if test.against == "chance" and test.measure not in ("accuracy", "response"):
        yield DesignError(f"{place}.against", f"{test.measure} has no chance level. Give a number.")
    if test.measure == "rating" and not (has_ratings(design) or has_kind(design, "similarity")):
        yield DesignError(f"{place}.measure", "no phase has a rating. Choose another measure.")
    if test.measure in ("ttc", "efficiency"):
        learnt = {version.phase.name for version in design.versions() if version.phase.criterion}
        if not learnt or len(test.phases) > 1 or not learnt >= set(test.phases):
            yield DesignError(place, f"{test.measure} is of one phase with a criterion. Name one.")
    elif test.measure in PERSON_MEASURES and test.phases:
        yield DesignError(f"{place}.phases", f"{test.measure} is not by phase. Remove the line.")
    if BLOCK in test.effect and len(test.phases) != 1 and len(design.main_phases) > 1:
        yield DesignError(f"{place}.phases", "blocks are counted within a phase. Name one.")


def _check_names(design: Design, test: DeclaredTest, place: str) -> Mistakes:
    yield from unknown(
        f"{place}.phases", test.phases, [p.name for p in design.main_phases], "a phase"
    )
    responses = design.analysis.recode.keys() | design.labels
    responses |= {"old"} if has_recognition(design) else set()
    yield from unknown(
        f"{place}.response", filter(None, [test.response]), sorted(responses), "a label"
    )
    known: dict[str, Collection[str] | None] = dict(design.factors)
    continuous = [] if test.measure in PERSON_MEASURES else design.dimensions_of("continuous")
    yield from unknown(
        f"{place}.ranges",
        test.ranges,
        continuous,
        "a continuous dimension of this measure's trials",
    )
    if test.measure not in PERSON_MEASURES:
        known = _item_columns(design) | known
    yield from unknown(
        f"{place}.effect",
        test.effect,
        [*known, *([] if test.measure in PERSON_MEASURES else [BLOCK])],
        "something that this measure varies by",
    )
    levels = [*test.contrast.items(), *test.versus.items()]
    levels += [(name, level) for name, wanted in test.where.items() for level in wanted]
    for name, level in levels:
        yield from unknown(place, [name], known, "something that this measure varies by")
        yield from unknown(place, [level], known.get(name) or [level], f"a level of {name}")


def _item_columns(design: Design) -> dict[str, Collection[str] | None]:
    """What a test can compare trials by, with the levels if they are known before the data."""
    rows = design.item_rows if design.generators == ["items"] else ()
    return {
        **{tag: list(dict.fromkeys(row.tags[tag] for row in rows)) or None for tag in design.tags},
        **{name: design.dimensions[name].values for name in design.dimensions_of("nominal")},
        **({"context": design.contexts} if design.contexts else {}),
        **({CONTEXT_CHANGE: CHANGES} if design.contexts else {}),
        **({PAIR: (WITHIN, BETWEEN)} if has_kind(design, "similarity") else {}),
        "phase": [phase.name for phase in design.main_phases],
    }
