"""Finding faults in the stimuli before a session starts."""

from functools import cache
from pathlib import Path

from ..study.design.items import items_for, path_in_study
from ..study.design.schema import Design, Item
from ..study.design.texts import page_images
from ..study.design.values import condition_name
from ..study.errors import listed
from ..study.files import file_hash
from ..study.tables.table import one_spelling
from .appearance import Appearance
from .looks.base import looks_of
from .raster import thumbnail_of
from .scene import Scene
from .sounds import SoundFile, samples_of

_LONG_BLOCK = 500


def checked_images(design: Design, folder: Path) -> dict[str, str]:
    """Check that every image and sound loads. Returns their hashes, to notice later changes by."""
    hashes = {}
    item_images = [name for look in looks_of(design, folder) for name in look.image_files()]
    for name in dict.fromkeys([*item_images, *page_images(design)]):
        path = path_in_study(folder, name)
        thumbnail_of(path)
        hashes[name] = file_hash(path)
    for name in (name for look in looks_of(design, folder) for name in look.sound_files()):
        samples_of(SoundFile(path := path_in_study(folder, name)))
        hashes[name] = file_hash(path)
    return hashes


def current_hash(path: Path) -> str:
    """A file's hash. The file is read again only if its size or time has changed."""
    stat = path.stat()
    return _hash_of_version(path, (stat.st_mtime_ns, stat.st_size))


@cache
def _hash_of_version(path: Path, version: object) -> str:
    return file_hash(path)


def lookalikes(design: Design, appearance: Appearance) -> list[str]:
    """Warnings about items that have different labels but the same pixels and context."""
    if design.items is None or design.items.probabilistic:
        return []
    looks: dict[Scene, int] = {}
    warnings = []
    for condition in design.conditions:
        for phase in filter(design.lists_items_of, design.phases_in(condition)):
            first_seen: dict[object, Item] = {}
            for item in items_for(design, phase, condition):
                if not item.label:
                    continue
                scene = appearance.scene(item.features, item.tags, phase.name)
                if scene not in looks:
                    looks[scene] = hash(
                        appearance.picture(scene, design.display.background, 200).tobytes()
                    )
                sound = appearance.sound(item.features, item.tags, phase.name)
                twin = first_seen.setdefault((looks[scene], sound, item.context), item)
                if twin.label != item.label:
                    first, second = (
                        f"{member.label} ({', '.join(map(str, member.features.values()))})"
                        for member in (twin, item)
                    )
                    warnings.append(
                        f"In {phase.name} ({condition_name(condition)}), the items {first} and "
                        f"{second} look identical but have different labels."
                    )
    return list(dict.fromkeys(warnings))


def oversights(design: Design, appearance: Appearance) -> list[str]:
    """Warnings about settings that are valid but are probably mistakes."""
    warnings = []
    if design.display.units == "height" and design.display.size + 7 * design.display.text_size > 1:
        warnings.append(
            "display.size leaves no room on the screen for the texts, so `run` will refuse it."
        )
    for name, block, cap in dict.fromkeys(
        (p.name, p.block, p.max_trials) for p, _, _ in design.versions()
    ):
        if block and cap and cap % block:
            warnings.append(
                f"{name} ends in the middle of a block: {cap} is no multiple of {block}."
            )
    for tag in design.analysis.transfer_by:
        cells = {row.tags.get(tag, "") for row in design.item_rows}
        if typos := sorted(cell for cell, usual in one_spelling(cells).items() if cell != usual):
            warnings.append(
                f"In the column '{tag}', {listed(typos)} is also spelt another way, and so counts "
                "as another level."
            )
    if design.generators != ["items"] or design.items is None or design.stimulus is None:
        return warnings
    if design.within and len(appearance.sets) == 1 and appearance.sets[0].look.features:
        warnings.append(
            "All of a person's problems have one look, so they may carry learning over, while the "
            "models start afresh. Give the later ones their own, in [[stimulus.then]]."
        )
    for phase, conditions, _ in design.versions():
        counts = sorted({len(items_for(design, phase, condition)) for condition in conditions})
        if len(counts) > 1 and phase.block and phase.block > max(_LONG_BLOCK, counts[-1]):
            warnings.append(
                f"A block of {phase.name} has {phase.block:,} trials, so that conditions of "
                f"{listed(counts, 8)} items all show theirs equally often. Even them out."
            )
    rows = design.items.rows
    shown = [
        {mapping.dimension for mapping in mapped.maps.values()}
        for mapped in appearance.sets
        if mapped.look.features
    ]
    for name in design.dimensions:
        if (
            any(name not in dimensions for dimensions in shown)
            and len({item.features[name] for item in rows} - {""}) > 1
        ):
            warnings.append(
                f"No feature shows the dimension '{name}': the models see it, and participants do "
                "not."
            )
    unused = [label for label in design.labels if all(item.label != label for item in rows)]
    return warnings + [f"The label '{label}' has a key, but no item." for label in unused]
