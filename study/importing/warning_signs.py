"""Signs that an import read the wrong rows, columns or units, though nothing stops it."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from ..design.schema import ABSENT
from ..errors import counted, listed
from ..tables.table import are_numbers, code_notices
from ..trial import CATEGORY, OLD
from .file_trials import FileTrials
from .mapping import flag
from .patterns import Column, Trials
from .pool import Pool

_LONG_RUN = 8  # misses
_SAMPLE = 5_000  # trials


def warning_signs(pool: Pool, files: Sequence[FileTrials]) -> list[str]:
    return [
        *_accuracy_signs(pool),
        *_time_signs(pool),
        *_miss_signs(pool),
        *_selection_signs(pool, files),
        *_label_signs(pool),
        *_feature_signs(pool),
        *_cue_signs(pool),
    ]


def _accuracy_signs(pool: Pool) -> Iterator[str]:
    """Checks each person too, since one group's inverted keys leave the overall mean at chance."""

    def is_far_below_chance(rows: Sequence[int]) -> bool:
        pairs = ((pool.label[row], pool.response[row]) for row in rows[:50_000])
        scored = [label == response for label, response in pairs if label and response]
        chance = 1 / len(pool.labels)
        sd = math.sqrt(chance * (1 - chance) * len(scored))
        return sum(scored) < chance * len(scored) - 4 * sd

    below = [who for who, rows in pool.rows_of.items() if is_far_below_chance(rows)]
    if below or is_far_below_chance(range(len(pool.label))):
        advice = " If the labels are keys too, give --keys names that are no key, as in 1=A,2=B."
        yield (
            f"Accuracy is far below chance{f' for {listed(below, 5)}' if below else ''}. Are the "
            f"keys mapped the wrong way?{advice if pool.mapping.keys else ''}"
        )


def _time_signs(pool: Pool) -> Iterator[str]:
    pairs = zip(pool.rt, pool.response, strict=True)
    timed = [rt for rt, response in pairs if response and not math.isnan(rt)]
    if not timed:
        return
    typical = statistics.median(timed[:: len(timed) // 10_000 + 1])
    if not 0.05 < typical < 50:
        yield f"The median response time is {typical:g} s. Check --rt-unit."
    elif odd := sum(not 0.1 <= rt <= 120 for rt in timed):
        yield f"{counted(odd, 'response time')} under 0.1 s or over 120 s; all are kept."


def _miss_signs(pool: Pool) -> Iterator[str]:
    missed = {r for r, said in enumerate(pool.response) if not said and pool.asked[r] == CATEGORY}
    missed -= pool.strays  # which have their own warning
    answered = [rt for rt in itertools.compress(pool.rt, pool.response) if rt > 0]
    timed = [pool.rt[row] for row in missed if pool.rt[row] > 0]
    # A time-out has no time, or the deadline's.
    if len(timed) > 2 and answered and statistics.median(timed) < max(answered):
        yield (
            f"{len(timed):,} of {len(pool.response):,} trials have no response but do have a "
            "time, and count as errors. If the key was the space bar, name it, as in --keys "
            "space=A,j=B; if they only showed the category, mark them with --observed."
        )
    elif len(missed) > 0.2 * len(pool.response):
        yield (
            f"{len(missed):,} of {len(pool.response):,} trials have no response. If they are not "
            "trials, skip them with --keep; if they only showed the category, mark them with "
            "--observed."
        )
    for rows in pool.rows_of.values() if len(missed) >= _LONG_RUN else ():
        for is_missed, group in itertools.groupby(rows, missed.__contains__):
            if is_missed and len(run := list(group)) >= _LONG_RUN:
                yield (
                    f"{len(run)} trials running have no response, from {pool.place(run[0])}. If "
                    "theirs are in another column, name both, as in --response A,B."
                )
                return


def _selection_signs(pool: Pool, files: Sequence[FileTrials]) -> Iterator[str]:
    mapping = pool.mapping
    is_passed = {
        "no_feedback": pool.any_withheld,
        "observed": any(pool.observed),
        "practice": any(pool.practice),
        "recognition": any(pool.judgements),
        "studied": any(judged and judged.answer == OLD for judged in pool.judgements),
        "said_old": any(judged and judged.response == OLD for judged in pool.judgements),
    }
    for name in (name for name in is_passed if getattr(mapping, name) and not is_passed[name]):
        yield f"No row passes {flag(name)} {getattr(mapping, name)}. Check its value."
    answers = {*pool.labels, *(key for key_map in mapping.key_maps for key in key_map.labels)}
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


def _label_signs(pool: Pool) -> Iterator[str]:
    counts, given = Counter(filter(None, pool.label)), set(pool.response)
    for label, count in counts.items():
        if label in pool.labels and label not in given and 4 * count < counts.total() / len(counts):
            yield (
                f"'{label}' is the label of only {counted(count, 'trial')}, first at "
                f"{pool.place(pool.label.index(label))}, and nobody ever gives it. If it is a slip "
                "or a header, correct the file or skip those rows with --keep."
            )


def _feature_signs(pool: Pool) -> Iterator[str]:
    in_order = itertools.chain.from_iterable(pool.rows_of.values())
    scored = (r for r in in_order if pool.label[r] and pool.response[r] and not pool.practice[r])
    sample = list(itertools.islice(scored, _SAMPLE))

    def sampled(cells: list[str]) -> list[str]:
        return [cells[row] for row in sample]

    problems = pool.facts.get(pool.mapping.problem or "", pool.participant)
    runs = list(zip(sampled(pool.participant), sampled(problems), strict=True))
    trials = Trials.of(runs, sampled(pool.label), sampled(pool.response))
    for name in (*pool.mapping.nominal_columns, *pool.mapping.continuous):
        cells = pool.facts[name]
        if name in pool.mapping.continuous:
            numbers = map(float, filter(None, cells))
            yield from code_notices(numbers, f"'{name}'", "skip its rows with --keep")
        if len(pool.rows_of) > 1 and all(
            cells[row] == cells[rows[0]] for rows in pool.rows_of.values() for row in rows
        ):
            yield (
                f"'{name}' never varies within a person. If it describes people and not stimuli, "
                "give it to --carry instead."
            )
        elif len(sample) > 9 and (doubt := trials.why_no_feature(Column.of(name, sampled(cells)))):
            yield (
                f"'{name}' {doubt[0]}, yet models would take it for a feature of the stimulus. If "
                f"it is none, leave it out, or give it to {doubt[1]}."
            )


def _cue_signs(pool: Pool) -> Iterator[str]:
    """Warn if one cue appears in two columns, where models would take it for two cues."""
    columns = pool.mapping.nominal_columns if pool.mapping.absent else ()
    for first, second in itertools.combinations(columns, 2):
        shared = set(pool.facts[first]) & set(pool.facts[second]) - {"", ABSENT}
        if not are_numbers(shared) and len(set(pool.facts[first])) > 2:
            yield (
                f"'{min(shared)}' is in both '{first}' and '{second}', and models will take those "
                f"for two different cues. If the place does not matter, use --cues {first},"
                f"{second} instead."
            )
            return
