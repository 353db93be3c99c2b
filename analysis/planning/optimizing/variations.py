"""The changes that a search may make to a design's item table."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from ....modeling.trials import Space
from ....stimuli.generators.base import Random
from ....study.design.items import items_for, with_rows
from ....study.design.logged import HIDDEN
from ....study.design.phases import Phase
from ....study.design.schema import VARIED, Design, Item
from ....study.design.values import Condition, Features, applies, matches
from ....study.errors import SortalError, series
from ....study.seeds import random_stream

Rows = list[Item]

OPTIMIZED = "optimized"  # in a column that described the item which a new one replaced
FILES = ("image", "sound")  # columns that hold the stimulus itself
_MOST_TRIES = 50


class Part(NamedTuple):
    """Rows that are searched together, and the groups of people who meet them."""

    rows: list[int]
    groups: list[int]


def stimulus_of(item: Item) -> tuple[object, ...]:
    return (*item.features.values(), *map(item.tags.get, FILES))


class Variation(ABC):
    """`start` is the design from which the search sets out, and `parts` what it may change
    there."""

    name: ClassVar[str]  # as `--vary` takes it

    def __init__(self, design: Design, is_held: Callable[[Item], bool], balanced: bool) -> None:
        self.original, self._is_held, self._balanced = design, is_held, balanced
        self.phases = [phase for phase in self._phases() if design.lists_items_of(phase)]
        if not self.phases:
            raise SortalError(
                f"A search of {VARIED[self.name]} needs such a phase, with its items listed under "
                "[items], and this design has none. List them, or choose another --vary."
            )
        self.start = self._start()
        by_condition: dict[tuple[object, ...], list[int]] = {}
        for place, row in enumerate(self.start.item_rows):
            if any(map(row.appears_in, self.phases)) and not is_held(row):
                by_condition.setdefault(self._part_of(row), []).append(place)
        self.parts = [
            Part(places, groups)
            for places in by_condition.values()
            if (groups := self._groups_of(self.start.item_rows[places[0]].condition))
        ]
        if not self.parts:
            raise SortalError("--keep holds every item that could change. Hold fewer.")

    def _phases(self) -> list[Phase]:
        phases = self.original.main_phases
        return [phase for phase in phases if phase.feedback and not phase.has_new_labels]

    def _start(self) -> Design:
        return self.original

    def _part_of(self, row: Item) -> tuple[object, ...]:
        return tuple(row.condition.items())

    def _groups_of(self, condition: Condition) -> list[int]:
        return [
            place
            for place, group in enumerate(self.original.groups)
            if any(matches(condition, group | problem) for problem in self.original.problems)
        ]

    def _apart(self) -> Rows:
        """The rows, with any that also serves other phases split in two."""
        design, varied, rows = self.original, [phase.name for phase in self.phases], []
        for row in design.item_rows:
            names = [phase.name for phase in design.phases if row.appears_in(phase)]
            for is_varied in (False, True):
                if phases := tuple(name for name in names if (name in varied) == is_varied):
                    rows.append(row.model_copy(update={"phases": phases}))
        return sorted(rows, key=lambda row: design.phase_names.index(row.phases[0]))

    def neighbour(self, design: Design, part: Part, rng: Random) -> Design:
        """The design after one or several random changes. It is unchanged if none is allowed."""
        for _ in range(_MOST_TRIES):
            rows = list(design.item_rows)
            for _ in range(
                min(rng.geometric(1 / (1.5 + min(len(part.rows), 40) / 10)), len(part.rows))
            ):
                self._change(rows, part.rows, rng)
            if tuple(rows) != design.item_rows and self._is_allowed(
                changed := with_rows(design, rows)
            ):
                return changed
        return design

    @abstractmethod
    def _change(self, rows: Rows, places: Sequence[int], rng: Random) -> None: ...

    def _is_allowed(self, design: Design) -> bool:
        return True

    def finished(self, design: Design) -> Design:
        """With columns that no longer describe their item put right."""
        return design


class _Stimuli:
    """The stimuli that a design can show: any mix of its values, within its ranges."""

    def __init__(self, design: Design, rows: Sequence[Item]) -> None:
        self._design, self._absent = design, Space.of(design).absent or {}
        self._seen = {name: [row.features[name] for row in rows] for name in design.dimensions}
        self._varying = [name for name, values in self._seen.items() if len(set(values)) > 1]
        self.can_be_made = bool(self._varying) and not any(name in design.tags for name in FILES)

    def near(self, features: Features, rng: Random) -> Features:
        """It differs on one dimension, or is drawn afresh. It is never an item with no cue."""
        is_afresh = rng.random() < 0.4
        names = self._varying if is_afresh else [self._varying[rng.integers(len(self._varying))]]
        found = features | {
            name: self._value(name, features[name], is_afresh, rng) for name in names
        }
        dimensions = self._design.dimensions
        absences = {name: dimensions[name].values[place] for name, place in self._absent.items()}
        return features if found == absences else found

    def _value(self, name: str, old: str | float, is_afresh: bool, rng: Random) -> str | float:
        dimension = self._design.dimensions[name]
        if dimension.values:
            return str(
                rng.choice([value for value in dimension.values if is_afresh or value != old])
            )
        seen = np.array(self._seen[name], dtype=float)
        low, high = dimension.range or (seen.min(), seen.max())
        value = rng.uniform(low, high) if is_afresh else rng.normal(float(old), 0.15 * (high - low))
        return float(np.clip(round(value, 2 - math.floor(math.log10(high - low))), low, high))


def _renamed(design: Design, places: Sequence[int], originals: Sequence[Item]) -> Design:
    """These rows get new names where a column names items, and `OPTIMIZED` in any other."""
    rows = list(design.item_rows)
    for tag in (tag for tag in design.tags if tag not in (*FILES, HIDDEN)):
        items = {(row.tags[tag], stimulus_of(row), *row.condition.values()) for row in originals}
        names_items = len(items) == len({(name, *condition) for name, _, *condition in items})
        taken = {row.tags[tag] for row in rows}
        fresh = (name for n in range(1, 2 * len(rows) + 2) if (name := f"new{n}") not in taken)
        names: dict[tuple[object, ...], str] = {}
        for place in (place for place in places if rows[place].tags[tag]):
            if (stimulus := stimulus_of(rows[place])) not in names:
                names[stimulus] = next(fresh) if names_items else OPTIMIZED
            rows[place] = rows[place].model_copy(
                update={"tags": rows[place].tags | {tag: names[stimulus]}}
            )
    return with_rows(design, rows)


class _Structure(NamedTuple):
    counts: tuple[int, int, int]  # of different stimuli, of those with their labels, and of labels
    sizes: list[int]  # each category's trials in a block

    @classmethod
    def of(cls, items: Sequence[Item]) -> "_Structure":
        labelled = {(stimulus_of(item), item.context, item.label) for item in items}
        sizes = list(Counter(item.label for item in items).values())
        return cls((len({entry[:2] for entry in labelled}), len(labelled), len(sizes)), sizes)


class Labels(Variation):
    name = "labels"

    def _start(self) -> Design:
        design = self.original
        if design.items and design.items.probabilistic:
            raise SortalError("A search cannot change probabilistic labels. Choose another --vary.")
        self._stimuli = _Stimuli(design, [row for row in design.item_rows if self._is_taught(row)])
        self._before = self._structures(design)
        return design

    def _is_taught(self, row: Item) -> bool:
        return any(map(row.appears_in, self.phases))

    def _change(self, rows: Rows, places: Sequence[int], rng: Random) -> None:
        place, other = rng.choice(places, 2).tolist()
        row, kind = rows[place], rng.integers(4 if self._stimuli.can_be_made else 2)
        if kind == 0:
            labels = [label for label in self.original.labels if label != row.label]
            rows[place] = row.model_copy(update={"label": str(rng.choice(labels))})
        elif kind == 1:
            rows[place] = row.model_copy(update={"label": rows[other].label})
            rows[other] = rows[other].model_copy(update={"label": row.label})
        else:
            features = self._stimuli.near(row.features, rng)
            if any(rows[taken].features == features for taken in places):
                return
            # A test item that is now taught makes way, so that the test has as many new items.
            for number, tested in enumerate(rows):
                is_free = not (self._is_taught(tested) or self._is_held(tested))
                if tested.features == features and is_free and tested.condition == row.condition:
                    rows[number] = tested.model_copy(update={"features": row.features})
            rows[place] = row.model_copy(update={"features": features})

    def _structures(self, design: Design) -> list[_Structure]:
        return [
            _Structure.of(items_for(design, phase, condition))
            for phase in self.phases
            for condition in design.conditions
            if applies(phase.only, condition)
        ]

    def _is_allowed(self, design: Design) -> bool:
        """No category may dwindle to a few exceptions, which tell little about categories."""
        for now, before in zip(self._structures(design), self._before, strict=True):
            fewest = min(*before.sizes, sum(before.sizes) / len(before.sizes) / 2)
            if now.counts != before.counts or min(now.sizes) < fewest:
                return False
            if self._balanced and np.ptp(now.sizes) > np.ptp(before.sizes):
                return False
        return True

    def finished(self, design: Design) -> Design:
        """An item that is only tested has no right answer under the new structure."""
        tests = [design.phase(name) for test in design.tests for name in test]
        rows = [
            row.model_copy(update={"label": ""})
            if any(map(row.appears_in, tests)) and not self._is_taught(row)
            else row
            for row in design.item_rows
        ]
        pairs = enumerate(zip(design.item_rows, self.original.item_rows, strict=True))
        changed = [place for place, (row, before) in pairs if row != before]
        return _renamed(with_rows(design, rows), changed, self.original.item_rows)


class Test(Variation):
    name = "test"

    def _phases(self) -> list[Phase]:
        phases = map(self.original.phase, self.original.transfer)
        return [phase for phase in phases if phase.only_classifies and not phase.criterion]

    def _start(self) -> Design:
        if self._balanced:
            raise SortalError("--balanced is about training. Leave it out with --vary test.")
        design = self.original
        main = [phase for phase in design.main_phases if not phase.has_new_labels]
        self._known = [row for row in design.item_rows if any(map(row.appears_in, main))]
        self._stimuli = _Stimuli(design, self._known)
        return with_rows(design, self._apart())

    def _known_to(self, row: Item) -> list[Item]:
        """The first table's items, of those that this row's people meet."""
        return [known for known in self._known if matches(known.condition, row.condition)]

    def _change(self, rows: Rows, places: Sequence[int], rng: Random) -> None:
        place, other = rng.choice(places, 2).tolist()
        row, known = rows[place], self._known_to(rows[place])
        source = rows[other] if rng.random() < 0.5 else known[rng.integers(len(known))]
        if self._stimuli.can_be_made and rng.random() < 0.8:
            source = row.model_copy(
                update={"features": self._stimuli.near(rows[other].features, rng)}
            )
        tags = row.tags | {name: source.tags[name] for name in FILES if name in source.tags}
        rows[place] = row.model_copy(update={"features": source.features, "tags": tags})

    def finished(self, design: Design) -> Design:
        """An item that the first table had keeps its label and its columns. A new one has no right
        answer."""
        rows, new = list(design.item_rows), list[int]()
        for place, (row, before) in enumerate(
            zip(design.item_rows, self.start.item_rows, strict=True)
        ):
            if row != before:
                same = (
                    known for known in self._known_to(row) if stimulus_of(known) == stimulus_of(row)
                )
                twin = next((known for known in same if known.context == row.context), None)
                facts = {"label": twin.label, "tags": twin.tags} if twin else {"label": ""}
                rows[place], new = row.model_copy(update=facts), new + [place] * (twin is None)
        return _renamed(with_rows(design, rows), new, self.original.item_rows)


class Order(Variation):
    """The table lists every trial of training, in the one order that everyone gets."""

    name = "order"

    def _start(self) -> Design:
        design, names = self.original, [phase.name for phase in self.phases]
        assert design.items is not None
        overridden = {
            key for phase in self.phases for case in phase.by_condition for key in case.settings
        }
        obstacles = [
            f"by_condition.{key}" for key in sorted(overridden & {"order", "max_run", "max_trials"})
        ]
        obstacles += ["shuffle_contexts"] * (design.items.shuffle_contexts is not None)
        obstacles += ["--keep"] * any(map(self._is_held, design.item_rows))
        if obstacles:
            raise SortalError(f"One fixed order cannot go with {series(obstacles)}. Remove that.")
        rows = [row for phase in self.phases for row in self._listed(phase)]
        rows += [row for row in self._apart() if row.phases[0] not in names]
        fixed = {"order": "fixed", "max_run": None}
        phases = [
            phase.model_copy(update=fixed if phase.name in names else {}) for phase in design.phases
        ]
        return with_rows(design.model_copy(update={"phases": tuple(phases)}), rows)

    def _listed(self, phase: Phase) -> Rows:
        design, rows = self.original, []
        assert phase.block is not None and phase.max_trials is not None
        for condition in (cell for cell in design.conditions if applies(phase.only, cell)):
            rng, items = random_stream(design.seed, "order"), items_for(design, phase, condition)
            placed = {"phases": (phase.name,), "condition": condition, "times": 1}
            items = [item.model_copy(update=placed) for item in items]
            for first in range(0, phase.max_trials, phase.block):
                order = (
                    np.arange(phase.block)
                    if phase.order == "fixed"
                    else rng.permutation(phase.block)
                )
                rows += [items[(first + place) % len(items)] for place in order]
        return rows

    def _part_of(self, row: Item) -> tuple[object, ...]:
        return row.phases, *row.condition.items()

    def _change(self, rows: Rows, places: Sequence[int], rng: Random) -> None:
        """A stretch of blocks is sorted by label, by item or by a dimension, or is shuffled. A
        criterion, or --balanced, keeps every item in every block."""
        phase = self.original.phase(rows[places[0]].phases[0])
        assert phase.block is not None
        n_blocks = len(places) // phase.block
        first = int(n_blocks * rng.random() ** 2)  # early trials matter most
        stretch = places[first * phase.block : (first + rng.geometric(0.3)) * phase.block]
        items, by = (
            [rows[place] for place in stretch],
            rng.integers(3 + len(self.original.dimensions)),
        )
        keys = [
            (item.label, stimulus_of(item), n, *item.features.values())[by]
            for n, item in enumerate(items)
        ]
        places_in_order = {key: rng.random() for key in dict.fromkeys(keys)}
        ranks = np.array([places_in_order[key] for key in keys])
        if isinstance(keys[0], float):
            ranks = rng.choice([-1, 1]) * np.array(keys, dtype=float)
        stays = bool(phase.criterion) or self._balanced or rng.random() < 0.5
        blocks = np.arange(len(stretch)) // phase.block * stays
        order = np.lexsort((rng.random(len(stretch)), ranks, blocks))
        rows[stretch[0] : stretch[-1] + 1] = [items[place] for place in order]


VARIATIONS: dict[str, type[Variation]] = {kind.name: kind for kind in (Labels, Test, Order)}
