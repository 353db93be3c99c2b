"""Items that are listed in the study's item table."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from ...study.design.items import better_answers, items_for, with_rows
from ...study.design.phases import Phase
from ...study.design.schema import Design, Item
from ...study.design.values import Condition, matches
from ...study.seeds import random_stream
from .base import Exemplar, ItemGenerator, Random


class ListedItems(ItemGenerator):
    def blocks(
        self, phase: Phase, condition: Condition, variant: int | None, seed: int, rng: Random
    ) -> Iterator[Sequence[Exemplar]]:
        assert phase.block is not None
        items = _items_as_shown(self.design, phase, condition, seed)
        once = [
            Exemplar(item.features, item.context, item.label, item.tags, better)
            for item, better in zip(items, better_answers(self.design, items), strict=True)
        ]
        if len(once) > phase.block:  # a fixed order that runs over several blocks
            starts = range(0, len(once), phase.block)
            return itertools.cycle([once[start : start + phase.block] for start in starts])
        return itertools.repeat(once * (phase.block // len(once)))

    def shares(self, phase: Phase, conditions: Sequence[Condition]) -> str:
        for condition in conditions:
            items = items_for(self.design, phase, condition)
            if len(items) > (phase.block or len(items)):
                return "that came next in the item table"
            counts = Counter((*item.features.values(), item.context) for item in items)
            if len(set(counts.values())) > 1:
                return "in fixed proportions"
        return super().shares(phase, conditions)

    def method(self) -> str:
        assert self.design.items is not None
        sentences = []
        if (pattern := self.design.items.shuffle_contexts) is not None:
            where = f"the {', '.join(pattern.values())}" if pattern else "every"
            sentences.append(
                f"In {where} condition, the training items' contexts were permuted within each "
                "category, anew for each participant."
            )
        if self.design.items.probabilistic:
            sentences.append(
                "Feedback was probabilistic. A response scored as right if it was the label that "
                "the item had most often, and items with a tie were not scored."
            )
        return " ".join(sentences)


def _items_as_shown(design: Design, phase: Phase, condition: Condition, seed: int) -> list[Item]:
    assert design.items is not None
    pattern = design.items.shuffle_contexts
    if pattern is not None and matches(pattern, condition):
        rows = _with_shuffled_contexts(
            design.items.rows, condition, random_stream(seed, "contexts")
        )
        design = with_rows(design, rows)
    return items_for(design, phase, condition)


def _with_shuffled_contexts(
    rows: tuple[Item, ...], condition: Condition, rng: Random
) -> tuple[Item, ...]:
    """Permute contexts within each label, so that context alone says no more about the label."""
    groups: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for index, item in enumerate(rows):
        if item.label and item.context and matches(item.condition, condition):
            groups.setdefault((item.label, item.phases), []).append(index)
    shuffled = list(rows)
    for indices in groups.values():
        for index, donor in zip(indices, rng.permutation(indices), strict=True):
            shuffled[index] = rows[index].model_copy(update={"context": rows[donor].context})
    return tuple(shuffled)
