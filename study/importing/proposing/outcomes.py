"""Proposing the columns of the label, the response and the accuracy."""

import itertools

import numpy as np

from ...tables.table import SPACE
from ..cells import IS_CORRECT, verdict_key
from ..column_names import is_named_as
from ..keys import key_name
from ..patterns import Codes, Floats, codes_of, fixes, n_values
from .draft import Draft

_MOST_LABELS, _MOST_CANDIDATES = 12, 40

Answers = dict[str, Codes]  # coded alike, with 0 for an empty cell
Verdicts = dict[str, Floats]  # 1 for right, 0 for wrong, and NaN where the column does not say


def propose_outcomes(draft: Draft) -> None:
    given, verdicts = (draft.mapping.label, draft.mapping.response), _verdicts(draft)
    few = [name for name in draft.spare if 1 < len(draft.column(name).values) <= _MOST_LABELS]
    names = dict.fromkeys([*filter(None, given), *draft.named("label", "response"), *few])
    answers = _coded({name: draft.answers(name) for name in list(names)[:_MOST_CANDIDATES]})
    evidence = {
        pair: _evidence(*pair, answers, verdicts)
        for pair in itertools.permutations(answers, 2)
        if given[0] in (None, pair[0]) and given[1] in (None, pair[1])
        if n_values(answers[pair[0]]) <= _MOST_LABELS + 1 and not is_named_as("practice", pair[1])
    }
    best = [pair for pair, score in evidence.items() if 0 < score == max(evidence.values())]
    for place, kind in enumerate(("label", "response")):
        named = [name for name in answers if _name_says(name) == 1 - 2 * place]
        found = [pair[place] for pair in best] or named
        distinct = list({answers[name].tobytes(): name for name in found[::-1]}.values())[::-1]
        # Two loops' keyboards answer different trials, and are one response.
        if best and np.max(sum(answers[name] > 0 for name in distinct)) == 1:
            draft.propose(**{kind: ",".join(distinct)})
        elif len(distinct) == 1 and (place or n_values(answers[found[0]]) <= _MOST_LABELS + 1):
            draft.propose(**{kind: found[0]})
        else:
            rivals = f"it could be {' or '.join(map(repr, distinct))}." if distinct[1:] else ""
            draft.leave_blank(kind, rivals or f"no column is clearly the {kind}.")
    _check_against_accuracy(draft, verdicts)


def _coded(columns: dict[str, list[str]]) -> Answers:
    codes = codes_of(["", *itertools.chain.from_iterable(columns.values())])[1:]
    parts = zip(columns, np.split(codes, len(columns) or 1), strict=False)
    return {name: column for name, column in parts if column.any()}


def _name_says(name: str) -> int:
    """1 for a label, and -1 for a response."""
    return 1 if is_named_as("label", name) else -is_named_as("response", name)


def _verdicts(draft: Draft) -> Verdicts:
    """The columns that could say whether a response was right, first those that are named so."""
    verdicts = {}
    for column in map(draft.column, dict.fromkeys([*draft.named("verdict"), *draft.spare])):
        said = [IS_CORRECT.get(verdict_key(cell), np.nan) for cell in column.values[:7]]
        if len(said) < 7 and {0, 1} <= set(said):
            is_right = np.array(said, dtype=float)[column.codes]
            verdicts[column.name] = 1 - is_right if is_named_as("error", column.name) else is_right
    return verdicts


def _agree(label: Codes, response: Codes, is_right: Floats) -> bool:
    rows = (label > 0) & (response > 0) & np.isfinite(is_right)
    return (
        len(set(is_right[rows])) > 1 and np.mean((label == response)[rows] == is_right[rows]) > 0.98
    )


def _evidence(first: str, second: str, answers: Answers, verdicts: Verdicts) -> int:
    """How sure it is that these are the label and the response, or 0.

    Two such columns share their values, and agree with a column of accuracy. Their names then
    tell which is which, or else that an item fixes the label and not the response.
    """
    label, response, named = answers[first], answers[second], _name_says(first) - _name_says(second)
    both = (label > 0) & (response > 0)
    if named < 0 or not both.any() or np.isin(response[both], label).mean() <= 0.8:
        return 0
    if any(name in verdicts and is_named_as("verdict", name) for name in (first, second)):
        return 0
    is_learnt = np.mean((label == response)[both]) > 0.55  # unlike two features of an XOR problem
    is_confirmed = any(
        (is_learnt or is_named_as("verdict", name)) and _agree(label, response, is_right)
        for name, is_right in verdicts.items()
        if name not in (first, second)
    )
    items = (codes[both] for codes in answers.values() if is_confirmed and not named)
    finer = (item for item in items if n_values(item) > n_values(label[both]))
    is_planned = any(fixes(item, label[both]) > fixes(item, response[both]) for item in finer)
    is_a_category = "cat" in first.lower()  # where keys are logged too, they may be counterbalanced
    is_enough = named == 2 or (is_confirmed and (named or is_planned))
    return 8 * is_confirmed + 2 * named + is_a_category if is_enough else 0


def _check_against_accuracy(draft: Draft, verdicts: Verdicts) -> None:
    """Propose the column of accuracy, and the keys' meanings, which the right trials show."""
    label, response = draft.mapping.label, draft.mapping.response
    named = [name for name in verdicts if is_named_as("verdict", name)]
    if label and response:
        pairs = [pair for pair in zip(draft.responses, draft.labels, strict=True) if all(pair)]
        known = set(draft.labels)
        strays = [said for said, _ in pairs if said not in known]
        if SPACE in strays or len(strays) > 0.2 * len(pairs):
            rows = zip(draft.responses, draft.table.optional_text(label), strict=True)
            is_right = verdicts[named[0]] == 1 if named else ()
            right = set(filter(all, itertools.compress(rows, is_right)))
            if not 1 < len(right) == len(dict(right)) == len({name for _, name in right}):
                return draft.leave_blank(
                    "keys", "say which response is which label, as in f=A,j=B."
                )
            draft.propose(keys=[",".join(f"{key_name(key)}={name}" for key, name in sorted(right))])
        if ("None", "None") in zip(*map(draft.table.optional_text, (label, response)), strict=True):
            draft.leave_blank("labels", "if 'None' is a category, list them all, and check --keep.")
        labels, responses = np.split(codes_of(["", *draft.labels, *draft.responses])[1:], 2)
        agreeing = [name for name in named if _agree(labels, responses, verdicts[name])]
        if named and pairs and not agreeing:
            draft.leave_blank("label", f"'{label}' and '{response}' disagree with '{named[0]}'.")
        named = agreeing
    elif not {"label", "response"} & set(draft.settled):
        return
    if named and not {"correct", "error"} & set(draft.settled):
        keys = set(map(verdict_key, set(draft.answers(named[0]))))
        if keys <= {"", *IS_CORRECT}:
            draft.propose(**{"error" if is_named_as("error", named[0]) else "correct": named[0]})
