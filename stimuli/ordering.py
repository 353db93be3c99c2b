"""Putting a phase's items in order, for as many blocks as a participant could need."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..study.design.phases import Phase
from ..study.design.values import Condition
from ..study.errors import counted
from ..study.seeds import random_stream
from .generators.base import Exemplar, ItemGenerator, Random

Block = Sequence[Exemplar]


def blocks_in_order(
    generator: ItemGenerator, phase: Phase, condition: Condition, variant: int | None, seed: int
) -> Iterable[Block]:
    """An endless series of blocks, each with its items in the order of their trials."""
    rng = random_stream(seed, "sequence", phase.name)
    return _ordered(generator.blocks(phase, condition, variant, seed, rng), phase, rng)


def _ordered(blocks: Iterable[Block], phase: Phase, rng: Random) -> Iterable[Block]:
    if phase.order == "fixed":
        return blocks
    shuffled = ([block[index] for index in rng.permutation(len(block))] for block in blocks)
    if phase.order == "blocked":
        return _blocked_by_label(shuffled, rng)
    longest = longest_run(phase)
    return _without_long_runs(shuffled, longest, rng) if longest else shuffled


def longest_run(phase: Phase) -> int | None:
    return 1 if phase.order == "interleaved" else phase.max_run


def _blocked_by_label(blocks: Iterable[Block], rng: Random) -> Iterator[Block]:
    """Blocked order. The categories keep one order, so that none comes twice in succession."""
    ranks: dict[str, float] = {}
    for block in blocks:
        ranks |= {
            label: rng.random() for label in sorted({item.label for item in block} - {*ranks})
        }
        yield sorted(block, key=lambda item: ranks[item.label])


def _without_long_runs(blocks: Iterable[Block], longest: int, rng: Random) -> Iterator[Block]:
    """Reorder blocks so that no label comes more than `longest` times in a row.

    Each item is drawn from those that still leave a way to finish the block. A run carries over
    from one block to the next. Items without a label never count as a run.
    """
    last, run = "", 0
    for block in blocks:
        waiting: dict[str, list[Exemplar]] = {}
        for item in block:
            waiting.setdefault(item.label, []).append(item)
        ordered = []
        for left in range(len(block), 0, -1):
            counts = {label: len(items) for label, items in waiting.items() if items}
            # A label must come now if it could not fit among the others otherwise.
            urgent = [label for label, n in counts.items() if label and n > longest * (left - n)]
            free = [label for label in counts if not (label and label == last and run == longest)]
            choices = urgent or free
            label = choices[_weighted_index([counts[choice] for choice in choices], rng)]
            last, run = label, run + 1 if label == last else 1
            ordered.append(waiting[label].pop())
        yield ordered


def _weighted_index(weights: Sequence[int], rng: Random) -> int:
    point = rng.random() * sum(weights)
    return sum(total <= point for total in itertools.accumulate(weights))


def why_unorderable(block: Block, phase: Phase) -> str:
    """Why blocks like this one cannot have the phase's order, with the cure."""
    counts, longest = Counter(item.label for item in block if item.label), longest_run(phase)
    if not counts and (longest or phase.order == "blocked"):
        return "this order goes by labels, and the items have none. Use a random or a fixed order."
    for label, count in counts.items():
        # One block may begin and end with the same label. Several must join up.
        gaps = len(block) - count + ((phase.max_trials or 0) <= len(block))
        if longest and count > longest * gaps:
            cure = f"Use max_run = {-(-count // gaps)} or more" if gaps else "Remove the limit"
            return (
                f"{count} of a block's {counted(len(block), 'item')} are {label}, so more than "
                f"{longest} must come in a row. {cure}, with a random order."
            )
    return ""
