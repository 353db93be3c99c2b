"""A trial's second and third items. The log has their columns with `_2` and `_3` added."""

from collections.abc import Sequence

from ..stimuli.generators.base import Exemplar
from ..study.design.logged import PLACES
from ..study.design.schema import AddedColumn, Design
from ..study.trial import Trial


def identity_of(item: Exemplar | Trial) -> tuple[object, ...]:
    """Equal for two items that look and sound the same."""
    return (*item.features.values(), item.tags.get("image", ""), item.tags.get("sound", ""))


def other_item_columns(design: Design, n_items: int) -> dict[str, AddedColumn]:
    return {
        f"{name}_{number}": AddedColumn(
            description=f"The {name} of the trial's item {number}",
            is_number=name in design.dimensions_of("continuous"),
        )
        for number in range(2, n_items + 1)
        for name in (*design.dimensions, *design.tags, "label")
    }


def other_item_cells(design: Design, others: Sequence[Exemplar]) -> dict[str, str]:
    return {
        f"{name}_{number}": str(({"label": item.label} | item.tags | item.features).get(name, ""))
        for number, item in enumerate(others, 2)
        for name in (*design.dimensions, *design.tags, "label")
    }


def other_item(trial: Trial, design: Design, number: int) -> Trial:
    """The trial as it would be if this were its only item."""
    cells = {name: trial.tags[f"{name}_{number}"] for name in (*design.dimensions, *design.tags)}
    continuous = design.dimensions_of("continuous")
    features = {
        name: float(cells[name]) if name in continuous and cells[name] else cells[name]
        for name in design.dimensions
    }
    tags = {name: cells.get(name, cell) for name, cell in trial.tags.items() if name != PLACES}
    return trial._replace(features=features, label=trial.tags[f"label_{number}"], tags=tags)
