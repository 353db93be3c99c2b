"""The questions about the parts of a session: practice, tests, days and problems."""

from typing import Any

import numpy as np

from ...study.errors import SortalError, choose_from, listed, series
from ...study.importing.column_names import is_named_as
from ...study.importing.patterns import Column
from ...study.importing.proposing.draft import Draft
from .interview import Interview
from .prompts import NONE, ask
from .questions import tests_in

_FLAG_OF_A_PART = {
    "learning": "",
    "test": "no_feedback",
    "practice": "practice",
    "study": "observed",
    "skip": "keep",
}
_FLAG_OF_ALL = {"blocks": "", "days": "visit", "problems": "problem", "people": "participant"}
_MOST_QUESTIONS = 3
_WORDS = (
    " Give a word for each, in that order: learning, test (no feedback), practice, study (no "
    "answer asked) or skip. Or give one word for all: blocks (of one task), days, problems (each "
    "learnt afresh) or people (if IDs restart)."
)


def ask_parts(interview: Interview) -> None:
    draft = interview.draft
    for column in draft.divisions[:_MOST_QUESTIONS]:
        interview.divisions.setdefault(column.name, (column.values, _guess(draft, column)))
    for number, name in enumerate(interview.divisions):
        _ask_about(interview, name, _WORDS * (number == 0))
    stages = map(draft.column, draft.named("stage"))
    if not interview.divisions and any(len(stage.values) > 1 for stage in stages):
        ask_practice(interview)


def _guess(draft: Draft, column: Column) -> str:
    labelled, answered = (
        np.bincount(column.codes, np.array(cells, dtype=bool)) > 0
        for cells in (draft.labels, draft.responses)
    )

    def word_for(value: str, has_labels: bool, has_responses: bool) -> str:
        text = column.name if value.casefold() in ("1", "true", "yes") else value
        if is_named_as("practice", text):
            return "practice"
        if has_labels and not has_responses:
            return "study"
        return "test" if is_named_as("test", text) or not has_labels else "learning"

    if draft.mapping.visit == column.name:
        return "days"
    words = list(map(word_for, column.values, labelled, answered))
    return ",".join(words) if len(set(words)) > 1 else ""


def _ask_about(interview: Interview, name: str, help: str) -> None:
    values, before = interview.divisions[name]

    def understand(answer: str) -> None:
        words = answer.casefold().replace(",", " ").split()
        for word in words:
            if word not in (known := [*_FLAG_OF_A_PART, *_FLAG_OF_ALL]):
                raise SortalError(f"'{word}' is not one of the words. {choose_from(word, known)}")
        is_for_all = len(words) == 1 and words[0] in (*_FLAG_OF_ALL, "learning")
        if not is_for_all and (len(words) != len(values) or set(words) & set(_FLAG_OF_ALL)):
            raise SortalError(f"Give {len(values)} words, one for each of {listed(values, 8)}.")
        interview.settle(**_flags_for(interview, name, values, words))
        interview.divisions[name] = values, ",".join(words)

    parts = series(values) if len(values) < 9 else listed(values, 8)
    ask(
        f"'{name}' divides a person's trials into {parts}. What were these?{help}",
        before,
        understand,
    )


def _flags_for(
    interview: Interview, name: str, values: list[str], words: list[str]
) -> dict[str, Any]:
    """The flags that give a column's parts these meanings, in place of any that it had."""
    mapping = interview.draft.mapping
    flags: dict[str, Any] = {"keep": [k for k in mapping.keep if not k.startswith(f"{name}!=")]}
    wanted = {_FLAG_OF_ALL.get(words[0], ""): name}
    for word in set(words) & set(_FLAG_OF_A_PART):
        parts = ",".join(v for v, meant in zip(values, words, strict=False) if meant == word)
        wanted[_FLAG_OF_A_PART[word]] = f"{name}{'!=' if word == 'skip' else '='}{parts}"
    for flag in ("no_feedback", "practice", "observed", "visit", "problem"):
        other = (interview.settled.get(flag) or name).partition("=")[0]
        if other != name and flag in wanted:
            raise SortalError(f"'{other}' says that already, and only one column can.")
        if other == name:
            flags[flag] = wanted.get(flag)
    flags["keep"] += filter(None, [wanted.get("keep")])
    if "participant" in wanted:
        for flag in ("participant", "between"):
            flags[flag] = list(dict.fromkeys([name, *getattr(mapping, flag)]))
    return flags


def ask_practice(interview: Interview) -> None:
    ask(
        "Which rows were practice, if any? Give a column and its values, as in block=0.",
        interview.draft.mapping.practice or NONE,
        lambda answer: interview.settle(practice="".join(tests_in(interview, answer)[:1])),
    )
