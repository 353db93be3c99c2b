"""The files of the study that a search writes."""

import re
from collections.abc import Iterator
from typing import Any

import tomlkit

from ....study.design.analyses import DeclaredTest
from ....study.design.items import item_columns, items_digest
from ....study.design.schema import VARIED, Design, Optimized
from ....study.files import read_text
from ....study.storage.folder import Study
from ....study.tables.table import for_spreadsheets, format_columns
from .goal import Goal
from .search import Judgement
from .variations import Labels, Order, Variation

_HEADING = (
    "# `sortal optimize` chose {what}: see results/optimize.html.\n"
    "# The comments below are from the design that it began with.\n\n"
)


def outdated_tests(variation: Variation) -> list[DeclaredTest]:
    """The declared tests that pick out items which may have changed."""
    design, varied = variation.original, {phase.name for phase in variation.phases}

    def is_outdated(test: DeclaredTest) -> bool:
        names_items = {*test.where, *test.ranges, *test.compared} & {
            *design.tags,
            *design.dimensions,
        }
        is_touched = isinstance(variation, Labels) or not test.phases or varied & {*test.phases}
        return bool(names_items and is_touched)

    return [] if isinstance(variation, Order) else list(filter(is_outdated, design.analysis.tests))


def changed_files(
    study: Study, variation: Variation, new: Design, goal: Goal, judgement: Judgement
) -> Iterator[tuple[str, str | bytes]]:
    """The item table and study.toml."""
    assert new.items is not None
    yield new.items.file, for_spreadsheets(format_columns(item_columns(new)))
    document: Any = tomlkit.parse(read_text(study.design_path))
    document["items"]["file"] = tomlkit.string(new.items.file).comment("chosen by the search")
    for written, phase in zip(document["phases"], new.phases, strict=True):
        if phase != study.design.phase(phase.name):
            written.update(order=phase.order, block=phase.block, max_trials=phase.max_trials)
            written.pop("max_run", None)
    tests, analysis = study.design.analysis.tests, document.get("analysis", {})
    # They stay as comments, since a table also holds whatever comments follow it.
    places = sorted(map(tests.index, outdated_tests(variation)), reverse=True)
    removed = "".join(
        f"[[analysis.tests]]\n{analysis['tests'].pop(n).as_string()}\n" for n in places
    )
    if places and not analysis["tests"]:
        del analysis["tests"]
    if isinstance(variation, Labels):
        analysis.pop("boundaries", None)
    figures = judgement.gains.iloc[0][["before", "after", "low", "high"]].astype(float).round(4)
    record = Optimized.model_validate(
        {"varied": variation.name, "models": [setup.name for setup in goal.setups]}
        | {"parameters": goal.parameters, **figures, "items": items_digest(new)}
    ).model_dump(mode="json", exclude_defaults=True)
    earlier = [*document.pop("optimized", [])]
    searches = tomlkit.dumps({"optimized": [*map(dict, earlier), record]})
    comments = re.sub(r"^(?=[^#\r\n])", "# ", removed, flags=re.MULTILINE)
    text = f"{tomlkit.dumps(document).rstrip()}\n\n{comments}".rstrip()
    yield "study.toml", f"{_HEADING.format(what=VARIED[variation.name])}{text}\n\n{searches}"
