"""Finding faults in the stimuli before anyone sits down."""

from pathlib import Path

from ..study.design.items import items_for, path_in_study
from ..study.design.schema import Design, Item, condition_name
from ..study.errors import listed
from ..study.files import file_hash
from .appearance import Appearance
from .looks.base import look_of
from .raster import render, thumbnail_of
from .scene import Scene

_LONG_BLOCK = 500


def checked_images(design: Design, folder: Path) -> dict[str, str]:
    """Load every image once, and give each one's hash, by which a later change is noticed."""
    hashes = {}
    for name in look_of(design, folder).image_files():
        path = path_in_study(folder, name)
        thumbnail_of(path)
        hashes[name] = file_hash(path)
    return hashes


def lookalikes(design: Design, appearance: Appearance) -> list[str]:
    """Warnings about items that have different labels but the same pixels and context."""
    if design.items is None:
        return []
    looks: dict[Scene, int] = {}
    warnings = []
    for condition in design.conditions:
        for phase in design.phases:
            first_seen: dict[tuple[int, str], Item] = {}
            for item in items_for(design, phase, condition):
                if not item.label:
                    continue
                scene = appearance.scene(item.features, item.tags)
                if scene not in looks:
                    looks[scene] = hash(render(scene, design.display.background, 200).tobytes())
                twin = first_seen.setdefault((looks[scene], item.context), item)
                if twin.label != item.label:
                    first, second = (
                        f"{each.label} ({', '.join(map(str, each.features.values()))})"
                        for each in (twin, item)
                    )
                    warnings.append(
                        f"In {phase.name} ({condition_name(condition)}), the items {first} and "
                        f"{second} look identical but have different labels."
                    )
    return list(dict.fromkeys(warnings))


def oversights(design: Design, appearance: Appearance) -> list[str]:
    """Warnings about a design that can run, but hardly as was meant."""
    warnings = []
    if design.display.units == "height" and design.display.size + 7 * design.display.text_size > 1:
        warnings.append(
            "display.size leaves no room on the screen for the texts, so `run` will refuse it."
        )
    if design.items is None or design.stimulus is None:
        return warnings
    for phase in design.phases:
        counts = sorted({len(items_for(design, phase, each)) for each in design.conditions})
        if len(counts) > 1 and phase.block and phase.block > max(_LONG_BLOCK, counts[-1]):
            warnings.append(
                f"A block of {phase.name} has {phase.block:,} trials, so that conditions of "
                f"{listed(counts, 8)} items all show theirs equally often. Even them out."
            )
    rows, shown = design.items.rows, {each.dimension for each in design.stimulus.features.values()}
    for name in design.dimensions if appearance.look.features else ():
        if name not in shown and len({item.features[name] for item in rows}) > 1:
            warnings.append(
                f"No feature shows the dimension '{name}': the models see it, and participants do "
                "not."
            )
    unused = [label for label in design.labels if all(item.label != label for item in rows)]
    return warnings + [f"The label '{label}' has a key, but no item." for label in unused]
