"""Signs that an import read the wrong rows, columns or units, though nothing stops it."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence

from ..errors import counted, listed
from .file_trials import Shaped
from .mapping import ImportMapping, parse_keys
from .merged_trials import Pool

_LONG_RUN = 8  # misses


def suspicions(pool: Pool, files: Sequence[Shaped], mapping: ImportMapping) -> list[str]:
    return [
        *_of_accuracy(pool, mapping),
        *_of_times(pool),
        *_of_misses(pool),
        *_of_selection(pool, files, mapping),
        *_of_features(pool, mapping),
    ]


def _of_accuracy(pool: Pool, mapping: ImportMapping) -> Iterator[str]:
    """Each person is checked too: one group's inverted keys leave the mean at chance."""

    def is_far_below_chance(rows: Sequence[int]) -> bool:
        pairs = ((pool.label[row], pool.response[row]) for row in rows[:50_000])
        scored = [label == response for label, response in pairs if label and response]
        chance = 1 / len(pool.labels)
        return sum(scored) < chance * len(scored) - 4 * math.sqrt(
            chance * (1 - chance) * len(scored)
        )

    below = [who for who, rows in pool.rows_of.items() if is_far_below_chance(rows)]
    if below or is_far_below_chance(range(len(pool.label))):
        yield (
            f"Accuracy is far below chance{f' for {listed(below, 5)}' if below else ''}. Are the "
            "keys mapped the wrong way?"
            + (
                " If the labels are keys too, give --keys names that are no key, as in 1=A,2=B."
                if mapping.keys
                else ""
            )
        )


def _of_times(pool: Pool) -> Iterator[str]:
    pairs = zip(pool.rt, pool.response, strict=True)
    timed = [rt for rt, response in pairs if response and not math.isnan(rt)]
    if not timed:
        return
    typical = statistics.median(timed[:: len(timed) // 10_000 + 1])
    if not 0.05 < typical < 50:
        yield f"The median response time is {typical:g} s. Check --rt-unit."
    elif odd := sum(not 0.1 <= rt <= 120 for rt in timed):
        yield f"{counted(odd, 'response time')} under 0.1 s or over 120 s; all are kept."


def _of_misses(pool: Pool) -> Iterator[str]:
    misses = pool.response.count("")
    if misses > 0.2 * len(pool.response):
        yield (
            f"{misses:,} of {len(pool.response):,} trials have no response. If they are not "
            "trials, skip them with --keep."
        )
    for rows in pool.rows_of.values() if misses >= _LONG_RUN else ():
        for answered, stretch in itertools.groupby(rows, lambda row: bool(pool.response[row])):
            if not answered and len(run := list(stretch)) >= _LONG_RUN:
                yield (
                    f"{len(run)} trials running have no response, from {pool.place(run[0])}. If "
                    "theirs are in another column, name both, as in --response A,B."
                )
                return


def _of_selection(pool: Pool, files: Sequence[Shaped], mapping: ImportMapping) -> Iterator[str]:
    if mapping.no_feedback and not pool.any_withheld:
        yield f"No row passes --no-feedback {mapping.no_feedback}. Check its value."
    answers = {*pool.labels, *(key for text in mapping.keys for key in parse_keys(text)[1])}
    skipped = [(*pair, count) for file in files for pair, count in file.skipped_outcomes.items()]
    if answered := sum(count for _, response, count in skipped if response in answers):
        yield (
            f"--keep skipped {counted(answered, 'row')} with a response. Check that none is a "
            "trial."
        )
    unanswered = sum(n for label, response, n in skipped if label in answers and not response)
    # Fixation and feedback screens carry the label too, but come once for every trial.
    if mapping.response and all(pool.response) and unanswered % len(pool.response):
        yield (
            f"--keep skipped {counted(unanswered, 'row')} with a label and no response, and kept "
            "no miss. If some are time-outs, keep them: without them accuracy is too high."
        )


def _of_features(pool: Pool, mapping: ImportMapping) -> Iterator[str]:
    for name in (*mapping.nominal, *mapping.continuous) if len(pool.rows_of) > 1 else ():
        cells = pool.facts[name]
        if all(cells[row] == cells[rows[0]] for rows in pool.rows_of.values() for row in rows):
            yield (
                f"'{name}' never varies within a person. If it describes people and not stimuli, "
                "leave it out: it would be exported."
            )
