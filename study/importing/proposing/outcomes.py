"""Proposing the columns of the label, the response and the accuracy."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...tables.table import SPACE, is_missing
from ..cells import IS_CORRECT, verdict_key
from ..column_names import is_named_as
from ..keys import key_name
from ..patterns import Codes, codes_of, fixes, n_runs, n_values
from .draft import Draft

_MOST_LABELS, _MOST_CANDIDATES, _MOST_ROWS = 12, 40, 20_000

Answers = dict[str, Codes]
"""Columns whose values are coded alike, with 0 for an empty cell."""


class Verdict(NamedTuple):
    """A column that could say whether each response was right."""

    name: str
    is_right: NDArray[np.float64]  # NaN where it does not say

    def agreement(self, label: Codes, response: Codes) -> float:
        rows = (label > 0) & (response > 0) & np.isfinite(self.is_right)
        matches, said = (label == response)[rows], self.is_right[rows]
        return float(np.mean(matches == said)) if 0 < said.sum() < len(said) else np.nan


def propose_outcomes(draft: Draft) -> None:
    answers = _candidates(draft)
    verdicts = _verdicts(draft)
    given = draft.mapping.label, draft.mapping.response
    pairs = [
        pair
        for pair in itertools.permutations(answers, 2)
        if all(name == known for name, known in zip(pair, given, strict=True) if known)
        and 2 <= len(set(np.unique(answers[pair[0]])) - {0}) <= _MOST_LABELS
        and not is_named_as("practice", pair[1])
    ]
    best = _likeliest(pairs, answers, verdicts)
    if len({label for label, _ in best}) == 1:
        draft.propose(label=best[0][0], response=_response_among(best, answers))
    elif len({response for _, response in best}) == 1:
        draft.propose(response=best[0][1])
    elif not best:  # they share no values, as when one holds keys
        for kind in ("label", "response"):
            named = [name for name in answers if _name_says(name) == (1 if kind == "label" else -1)]
            is_plausible = len(named) == 1 and (
                kind != "label" or n_values(answers[named[0]]) <= _MOST_LABELS
            )
            draft.propose(**{kind: named[0]} if is_plausible else {})
    mapping = draft.mapping
    if mapping.response and "keys" not in draft.settled:
        _propose_keys(draft, verdicts, list(answers))
    _propose_verdict(draft, verdicts)
    for kind in ("label", "response"):
        if not draft.flags.get(kind):
            rivals = dict.fromkeys(pair[kind == "response"] for pair in best)
            why = f"it could be {' or '.join(map(repr, rivals))}." if rivals else ""
            draft.leave_blank(kind, why or f"no column is clearly the {kind}.")
    pairs_seen = zip(
        *(draft.table.optional_text(n or "") for n in (mapping.label, mapping.response)),
        strict=True,
    )
    if any(a == b and a.casefold() == "none" for a, b in set(pairs_seen)):
        draft.leave_blank(
            "labels",
            "'None' is read as a missing value. If it is a category, list all the labels, and "
            "drop any --keep of the label's column; if not, drop this flag.",
        )


def _name_says(name: str) -> int:
    """1 for a label, -1 for a response."""
    return 1 if is_named_as("label", name) else -is_named_as("response", name)


def _candidates(draft: Draft) -> Answers:
    few = [n for n in draft.spare if 1 < len(draft.column(n).values) <= 3 * _MOST_LABELS]
    given = filter(None, [draft.mapping.label, draft.mapping.response])
    names = list(dict.fromkeys([*given, *draft.named("label", "response"), *few]))
    cells = {name: draft.answers(name)[:_MOST_ROWS] for name in names[:_MOST_CANDIDATES]}
    every = ["", *itertools.chain.from_iterable(cells.values())]
    codes = codes_of(every)[1:].reshape(len(cells), min(len(draft.table), _MOST_ROWS))
    return {name: column for name, column in zip(cells, codes, strict=True) if column.any()}


def _verdicts(draft: Draft) -> list[Verdict]:
    """Those with the name of one come first. An error is the opposite of being right."""
    given = filter(None, [draft.mapping.correct or draft.mapping.error])
    verdicts = []
    for name in dict.fromkeys([*given, *draft.named("verdict"), *draft.spare]):
        column = draft.column(name)
        if len(column.values) <= 6:
            said = [IS_CORRECT.get(verdict_key(cell), np.nan) for cell in column.values]
            is_right = np.array(said, dtype=float)[column.codes[:_MOST_ROWS]]
            if {0, 1} <= set(said):
                verdicts.append(Verdict(name, 1 - is_right if _is_error(name) else is_right))
    return verdicts


def _is_error(name: str) -> bool:
    return is_named_as("verdict", name) and "err" in name.lower()


def _likeliest(
    pairs: list[tuple[str, str]], answers: Answers, verdicts: list[Verdict]
) -> list[tuple[str, str]]:
    """The pairs of a label and a response with the most evidence, if any has enough."""

    def evidence(pair: tuple[str, str]) -> tuple[int, ...]:
        label, response = answers[pair[0]], answers[pair[1]]
        both = (label > 0) & (response > 0)
        named = _name_says(pair[0]) - _name_says(pair[1])
        if named < 0 or not both.any() or np.isin(response[both], label).mean() <= 0.8:
            return ()
        if any(v.name in pair and is_named_as("verdict", v.name) for v in verdicts):
            return ()
        # Two features of an XOR problem agree with its label too, but only half match.
        is_learnt = np.mean((label == response)[both]) > 0.55
        is_confirmed = any(
            verdict.agreement(label, response) > 0.98
            for verdict in verdicts
            if verdict.name not in pair and (is_learnt or is_named_as("verdict", verdict.name))
        )
        others = (codes[both] for name, codes in answers.items() if name not in pair)
        if named < 2 and not (
            is_confirmed and (named or _is_planned(label[both], response[both], list(others)))
        ):
            return ()
        # Where keys and categories are both logged, keys may be counterbalanced.
        return (
            is_confirmed,
            named,
            any(word in pair[0].lower() for word in ("cat", "label", "class")),
        )

    scores = {pair: evidence(pair) for pair in pairs}
    best = [pair for pair in pairs if scores[pair] and scores[pair] == max(scores.values())]
    distinct: dict[bytes, tuple[str, str]] = {}  # PsychoPy saves each column twice
    for pair in best:
        distinct.setdefault(answers[pair[0]].tobytes() + answers[pair[1]].tobytes(), pair)
    return list(distinct.values())


def _is_planned(label: Codes, response: Codes, others: list[Codes]) -> bool:
    """Whether the first is fixed by an item, or exactly balanced, and the second is not."""

    def signs(codes: Codes) -> tuple[bool, bool]:
        is_fixed = any(n_values(item) > n_values(codes) and fixes(item, codes) for item in others)
        return is_fixed, len(set(np.unique(codes, return_counts=True)[1])) == 1

    return signs(label) > signs(response)


def _response_among(pairs: list[tuple[str, str]], answers: Answers) -> str | None:
    """Several columns are one response if they answer different trials, as two loops' keys do."""
    answered = sum(
        np.isin(answers[name], answers[label]) & (answers[name] > 0) for label, name in pairs
    )
    return ",".join(name for _, name in pairs) if np.max(answered) == 1 else None


def _propose_keys(draft: Draft, verdicts: list[Verdict], candidates: list[str]) -> None:
    """Where responses are keys, the right trials show the label's column and each key's meaning."""
    labels, responses, named = draft.labels, draft.responses, draft.mapping.label
    known = set(labels)
    given = [said for label, said in zip(labels, responses, strict=True) if label and said]
    if (
        named
        and SPACE not in set(given) - known
        and sum(s in known for s in given) >= 0.8 * len(given)
    ):
        return
    few = (column for column in map(draft.column, draft.spare) if 1 < len(column.values) <= 4)
    groups = [
        "",
        *(c.name for c in few if n_runs(c.codes) < len(labels) / 8 and "" not in c.values),
    ]
    verdicts = [verdict for verdict in verdicts[:1] if is_named_as("verdict", verdict.name)]
    others = [] if "label" in draft.settled else [n for n in candidates if _name_says(n) >= 0]
    for verdict, label, group in itertools.product(
        verdicts, filter(None, [named, *others]), groups
    ):
        columns = (draft.table.optional_text(name) for name in (group, label))
        rows = {
            row
            for row in zip(responses, *columns, verdict.is_right == 1, strict=False)
            if row[0] and not is_missing(row[2])
        }
        right, wrong = ({row[:3] for row in rows if row[3] == outcome} for outcome in (True, False))
        is_one_to_one = len(right) == len({m[:2] for m in right}) == len({m[1:] for m in right})
        if len({m[2] for m in right}) > 1 and is_one_to_one and wrong and not right & wrong:
            levels = sorted({level for _, level, _ in right})
            maps = [
                ",".join(
                    f"{key_name(key)}={name}" for key, of, name in sorted(right) if of == level
                )
                for level in levels
            ]
            draft.propose(
                label=label,
                keys=[f"{group}={level}:{keys}" for level, keys in zip(levels, maps, strict=True)]
                if group
                else maps,
            )
            return
    if named:
        draft.leave_blank(
            "keys", "the responses are not the labels. Say which is which, as in f=A,j=B."
        )


def _propose_verdict(draft: Draft, verdicts: list[Verdict]) -> None:
    mapping = draft.mapping
    named = [verdict for verdict in verdicts if is_named_as("verdict", verdict.name)]
    if mapping.label and mapping.response and "keys" not in draft.blanks:
        both = codes_of(["", *draft.labels[:_MOST_ROWS], *draft.responses[:_MOST_ROWS]])[1:]
        agreements = [verdict.agreement(*both.reshape(2, -1)) for verdict in verdicts]
        agreeing = [v for v, share in zip(verdicts, agreements, strict=True) if share > 0.98]
        if named and not agreeing and agreements[0] <= 0.98:
            draft.leave_blank(
                "label",
                f"'{mapping.label}' and '{mapping.response}' disagree with '{named[0].name}'.",
            )
        named = agreeing
    elif "label" not in draft.settled and "response" not in draft.settled:
        return
    for verdict in named[:1] if not {"correct", "error"} & set(draft.settled) else ():
        if all(
            is_missing(c) or verdict_key(c) in IS_CORRECT for c in draft.column(verdict.name).values
        ):
            draft.propose(**{"error" if _is_error(verdict.name) else "correct": verdict.name})
