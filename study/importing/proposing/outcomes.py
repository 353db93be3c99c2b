"""Proposing the columns of the label, response, time and accuracy, and which rows are trials."""

import itertools
import re
import statistics
from collections import Counter

from ...tables.table import SPACE, is_missing
from ..cells import IS_CORRECT, verdict_key
from ..column_names import is_named_as
from .draft import BLANK, Draft

_MOST_LABELS = 12


def propose_outcomes(draft: Draft) -> None:
    answers = {name: draft.as_answers(name) for name in draft.named("label", "response")}
    label, responses = _label_and_responses(draft, answers)
    draft.flags |= {"label": BLANK, "response": BLANK}
    draft.propose("label", [label] if label else [])
    draft.propose("response", responses)
    if label and responses:
        _check_label_none(draft, label, responses[0])
        _propose_rows(draft, answers, label, responses)
        draft.labels = draft.of_trials(answers[label])
        columns = (draft.of_trials(answers[name]) for name in responses)
        draft.responses = list(map("".join, zip(*columns, strict=True)))
        _propose_times(draft, responses)
        _propose_verdict(draft)
        _check_unanswered(draft, responses)


def _answered(answers: dict[str, list[str]], label: str, column: str) -> set[int]:
    labels = set(answers[label]) - {""}
    return {row for row, cell in enumerate(answers[column]) if cell in labels}


def _label_and_responses(draft: Draft, answers: dict[str, list[str]]) -> tuple[str, list[str]]:
    """Find the label's column and the responses' columns.

    They share their values, so only their names tell which is which.
    """
    labels = [n for n in draft.named("label") if 2 <= len({*answers[n]} - {""}) <= _MOST_LABELS]
    candidates = [
        name
        for name in draft.named("response")
        if any(answers[name]) and not (is_named_as("practice", name) or is_named_as("label", name))
    ]

    def share_values(label: str, response: str) -> bool:
        given = [b for a, b in zip(answers[label], answers[response], strict=True) if a and b]
        return sum(map(set(answers[label]).__contains__, given)) > 0.8 * len(given) > 0

    pairs = [pair for pair in itertools.product(labels, candidates) if share_values(*pair)]
    if not pairs:
        draft.doubts.append(
            "--label: no two columns are named as label and response and share their values. If "
            "the responses are keys, add --keys, as in f=A,j=B."
        )
        return "", candidates if len(candidates) == 1 else []
    label, response = max(pairs, key=lambda pair: len(_answered(answers, *pair)))
    if rivals := [a for a, b in pairs if b == response and answers[a] != answers[label]]:
        draft.doubts.append(f"--label: it could be '{label}' or '{rivals[0]}'.")
        return "", [response]
    responses, covered = [response], _answered(answers, label, response)
    for name in (b for a, b in pairs if a == label):
        rows = _answered(answers, label, name)
        if not rows & covered:  # a second loop's keyboard answers other trials
            responses.append(name)
            covered |= rows
        elif all(answers[name] != answers[other] for other in responses):
            draft.doubts.append(f"--response: it could be '{response}' or '{name}'.")
            return label, []
    return label, responses


def _check_label_none(draft: Draft, label: str, response: str) -> None:
    pairs = zip(draft.table.columns[label], draft.table.columns[response], strict=True)
    if any(a == b and a.casefold() == "none" for a, b in pairs):
        draft.leave_blank(
            "labels",
            "'None' is read as a missing value. If it is a category, list all the labels, and "
            "drop any --keep of the label's column; if not, drop this flag.",
        )


def _propose_rows(
    draft: Draft, answers: dict[str, list[str]], label: str, responses: list[str]
) -> None:
    """Propose the narrowest `--keep` that keeps every answer and every known time-out."""
    everything, columns = list(draft.rows), {n: draft.table.columns[n] for n in draft.names}
    trials = {row for name in responses for row in _answered(answers, label, name)}
    for name, cells in columns.items():
        if is_named_as("ending", name):
            trials |= {row for row in everything if IS_CORRECT.get(verdict_key(cells[row]))}
        elif name in responses and name.endswith(".keys"):  # PsychoPy's time-out is None
            trials |= {row for row in everything if cells[row]}
    tests = {"": everything}
    for name, cells in columns.items():
        values = {cells[row] for row in trials}
        # A column that is filled, or has some value, only after a response would drop the misses.
        of_answers = any(is_named_as(kind, name) for kind in ("response", "rt", "ending"))
        if (
            any(map(is_missing, values))
            or re.search("[=!,]", name)
            or (of_answers and name != label)
        ):
            continue
        filled = [row for row in everything if not is_missing(cells[row])]
        if len(values) > 1 or is_named_as("verdict", name) or "," in min(values):
            tests[name] = filled
        else:
            tests[f"{name}={min(values)}"] = [row for row in filled if cells[row] in values]

    def rank(test: str) -> tuple[int, ...]:
        return len(tests[test]), bool(test), "=" in test, not is_named_as("verdict", test)

    keep = min(tests, key=rank)
    draft.rows = tests[keep]
    if keep:
        draft.flags["keep"] = keep


def _propose_times(draft: Draft, responses: list[str]) -> None:
    timed = [name for name in draft.named("rt") if any(draft.numbers(name))]
    draft.taken.update(timed)
    paired = [draft.table.find(re.sub(r"\.\w+$", ".rt", name)) for name in responses if "." in name]
    names = (
        [name for name in paired if name] if paired and all(paired) else timed[: len(timed) == 1]
    )
    if not names:
        return
    draft.propose("rt", names)
    times = list(map(max, zip(*map(draft.numbers, names), strict=True)))
    if any(times) and statistics.median(filter(None, times)) > 50:
        draft.flags["rt-unit"] = "ms"
    n_untimed = sum(not rt for rt in itertools.compress(times, draft.responses))
    if n_untimed > 0.02 * len(times):
        draft.leave_blank(
            "keep",
            f"{n_untimed:,} rows have a response and no time. If they only pad the file, name "
            f"'{names[0]}'; if they are trials, drop the flag.",
        )


def _propose_verdict(draft: Draft) -> None:
    """Find columns that say whether the response was right, so that none is taken for a feature."""
    pairs = zip(draft.labels, draft.responses, strict=True)
    outcomes = [label == said if label and said else None for label, said in pairs]
    for name in dict.fromkeys([*draft.named("verdict"), *draft.spare]):
        counts = Counter(zip(outcomes, map(verdict_key, draft.cells(name)), strict=True))
        right, wrong = ({key for was, key in counts if was is outcome} for outcome in (True, False))
        if not (len(right) == len(wrong) == 1 and right != wrong):
            continue
        draft.taken.add(name)
        is_readable = all(key in IS_CORRECT or is_missing(key) for _, key in counts)
        if is_readable and not {"correct", "error"} & set(draft.flags):
            if IS_CORRECT.get(min(right)):
                draft.propose("correct", [name])
            elif (right, wrong) == ({"0"}, {"1"}):
                draft.propose("error", [name])


def _check_unanswered(draft: Draft, responses: list[str]) -> None:
    n_unanswered = draft.responses.count("")
    if SPACE in draft.responses:
        draft.leave_blank("keys", "some responses are the space bar. Write, say, space=A,j=B.")
    elif n_unanswered > 0.2 * len(draft.rows) and not responses[0].endswith(".keys"):
        draft.leave_blank(
            "keep",
            f"{n_unanswered:,} of {len(draft.rows):,} rows have no response. Say which rows are "
            "trials. If all are, drop the flag; then study trials need --observed, and the "
            "space bar --keys.",
        )
