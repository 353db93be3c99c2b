"""The questions about what the columns mean. Each is skipped if the files leave nothing to ask."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...study.errors import SortalError, choose_from, counted, listed, series
from ...study.importing.cells import IS_CORRECT, parts_of, verdict_key
from ...study.importing.mapping import expanded, names_in, parse_test
from ...study.importing.proposing.features import FEATURE_FLAGS, kind_of
from ...study.importing.proposing.parts import FOR_ALL_PARTS, FOR_EACH_PART
from ...study.importing.proposing.people import facts_about_people
from ...study.importing.sources import matches_of
from ...study.tables.formats.rows import SeveralTables
from ...study.tables.headers import NoHeader
from ...study.tables.reader import Reading, read_table
from ...study.tables.table import are_numbers, is_gap, is_missing
from .interview import Interview
from .prompts import NONE, ask, say

_MOST_DIVISIONS = 3
_ALL = "all"


def ask_how_to_read(interview: Interview) -> None:
    try:
        _ = interview.sample
    except SeveralTables as error:

        def choose(answer: str) -> None:
            with suppress(NoHeader):
                interview.settle(sheet=answer)
            interview.settled["sheet"] = answer

        ask(f"{str(error).partition('. Name one')[0]}. Which holds the trials?", "", choose)
        return ask_how_to_read(interview)
    except NoHeader as error:
        _ask_for_names(interview, len(error.first_row))
    interview.show_columns()
    for notice in interview.sample.table.notices:
        say(notice)


def _ask_for_names(interview: Interview, width: int) -> None:
    interview.settle(columns=[f"c1..{width}"])
    interview.show_columns()

    def understand(answer: str) -> None:
        names = names_in(answer) if "," in answer else answer.split()
        every = expanded(names)
        if len(every) > width or len(set(every)) < len(every):
            raise SortalError(f"Give up to {width} names, each once.")
        rest = [f"c{len(every) + 1}..{width}"] if len(every) < width else []
        interview.settle(columns=[*names, *rest])

    ask(
        "There is no header. What are the columns called? Name them in order, with commas between; "
        "x1..9 stands for nine numbered columns. Any that you leave off keep their numbers.",
        f"c1..{width}",
        understand,
    )


def ask_person(interview: Interview) -> None:
    interview.ask_for_columns(
        "Which column says who the person is? If each file is one person, you can answer filename.",
        "participant",
        may_be_none=False,
    )


def ask_label(interview: Interview) -> None:
    question = "Which column has the right answer, the item's category? If none has, answer none."
    interview.ask_for_columns(question, "label")


def ask_response(interview: Interview) -> None:
    has_label = bool(interview.settled.get("label"))
    question = "Which column has the answer that the person gave?"
    interview.ask_for_columns(question, "response", may_be_none=has_label)


def ask_scoring(interview: Interview) -> None:
    mapping = interview.draft.mapping
    if not (mapping.label and mapping.response):
        flag = "error" if mapping.error else "correct"
        question = "Which column says whether the answer was right?"
        interview.ask_for_columns(question, flag, may_be_none=False)
        values = [
            v for v in interview.draft.column(interview.settled[flag]).values if not is_missing(v)
        ]
        if not all(verdict_key(value) in IS_CORRECT for value in values):
            ask(
                f"It holds {listed(values, 8)}. Which mean right, wrong and too late, in turn?",
                "",
                lambda answer: interview.settle(correct_codes=re.split(r"\s*,\s*", answer)),
            )
    elif mapping.keys or "keys" in interview.draft.blanks:
        given, labels = (
            listed(sorted(set(interview.draft.answers(name)) - {""}), 8)
            for name in (mapping.response, mapping.label)
        )
        ask(
            f"The answers are {given}, and the categories are {labels}. Which answer meant which "
            "category? Write it as f=A,j=B, or by group as cb=1:f=A,j=B; cb=2:f=B,j=A.",
            "; ".join(mapping.keys),
            lambda answer: interview.settle(keys=_several(answer)),
        )


def _several(answer: str) -> list[str]:
    return (
        []
        if answer.casefold() in (NONE, _ALL)
        else [p.strip() for p in answer.split(";") if p.strip()]
    )


def _tests_in(interview: Interview, answer: str) -> list[str]:
    """Tests of rows, with each column's number replaced by its name."""
    tests = []
    for text in _several(answer):
        column, passes = parse_test(text)
        (name,) = interview.columns_in(column)[:1] or [column]
        values = dict.fromkeys(interview.sample.table.text(name))
        if not any(map(passes, values)):
            raise SortalError(f"No row has {text}. '{name}' holds {listed(map(repr, values), 8)}.")
        tests.append(name + text.removeprefix(column).strip())
    return tests


def ask_rows(interview: Interview, *, always: bool = False) -> None:
    draft = interview.draft
    n_rows, n_kept = len(interview.sample.table), len(draft.table)
    if not (always or "keep" in draft.blanks or any("=" in test for test in draft.mapping.keep)):
        return
    finding = draft.blanks.get("keep", "").partition(". ")[0]
    finding = finding or f"{n_kept:,} of {counted(n_rows, 'row')} seem to be trials"
    ask(
        f"{finding}. Which rows are trials? Answer all; or a column that is filled only on trials; "
        "or a column and its values, as in screen=choice,test.",
        "" if "keep" in draft.blanks else "; ".join(draft.mapping.keep) or _ALL,
        lambda answer: interview.settle(keep=_tests_in(interview, answer)),
    )


def ask_parts(interview: Interview) -> None:
    asked: list[str] = []
    while len(asked) < _MOST_DIVISIONS and (
        names := [name for name in interview.draft.parts if name not in asked]
    ):
        _ask_about_division(interview, names[0], is_first=not asked)
        asked.append(names[0])
    stages = map(interview.draft.column, interview.draft.named("stage"))
    if not asked and any(len(stage.values) > 1 for stage in stages):
        ask_practice(interview)


def _ask_about_division(interview: Interview, name: str, *, is_first: bool) -> None:
    values = interview.draft.levels[name]

    def understand(answer: str) -> None:
        words = answer.casefold().replace(",", " ").split()
        for word in words:
            if word not in (known := [*FOR_EACH_PART, *FOR_ALL_PARTS]):
                raise SortalError(f"'{word}' is not one of the words. {choose_from(word, known)}")
        is_for_all = len(words) == 1 and words[0] in (*FOR_ALL_PARTS, "learning")
        if not is_for_all and (len(words) != len(values) or set(words) & set(FOR_ALL_PARTS)):
            raise SortalError(f"Give {len(values)} words, one for each of {listed(values, 8)}.")
        interview.settle({name: ",".join(words)})

    words = (
        " Give a word for each, in that order: learning, test (no feedback), practice, study (no "
        "answer asked) or skip. Or give one word for all: blocks (of one task), days, problems "
        "(each learnt afresh) or people (if IDs restart)."
    )
    question = f"'{name}' divides a person's trials into {series(values[:12])}. What were these?"
    ask(question + words * is_first, interview.draft.parts[name], understand)


def ask_practice(interview: Interview) -> None:
    ask(
        "Which rows were practice, if any? Give a column and its values, as in block=0.",
        interview.draft.mapping.practice or NONE,
        lambda answer: interview.settle(practice="".join(_tests_in(interview, answer)[:1])),
    )


def ask_groups(interview: Interview, *, always: bool = False) -> None:
    if (facts := facts_about_people(interview.draft)) or always:
        known = f" People differ in {listed(facts, 8)}." if facts else ""
        question = f"Which columns say what condition a person was in?{known}"
        interview.ask_for_columns(question, "between")


def ask_features(interview: Interview) -> None:
    def understand(answer: str) -> list[str]:
        if re.search(r"\.[a-z]+$", answer) and (paths := _tables_named(answer, interview)):
            _join_items(interview, Path(answer.strip("\"'")), paths[0])
            return []
        if not (names := interview.columns_in(answer)):
            raise SortalError("At least one is needed. A column with the item's name will do.")
        return names

    draft = interview.draft
    given = [name for flag in FEATURE_FLAGS for name in getattr(draft.mapping, flag)]
    names = ask(
        "Which columns say what the stimulus was like, such as its size or shape? If they are in a "
        "table of items, name that file.",
        ",".join(given or draft.features),
        understand,
    )
    if not names:
        return ask_features(interview)
    interview.settle({}, **dict.fromkeys(FEATURE_FLAGS, ()) | _kinds_of(interview, names))


def _tables_named(answer: str, interview: Interview) -> list[Path]:
    path = Path(answer.strip("\"'"))
    if interview.sample.table.find(answer):
        return []
    return [path] if path.is_file() else matches_of(path)


def _join_items(interview: Interview, given: Path, first: Path) -> None:
    table = read_table(first, Reading(is_imported=True))
    shared = [name for name in table.columns if interview.sample.table.find(name)]
    keys = [name for name in shared if len(set(table.text(name))) == len(table)]
    if not keys:
        raise SortalError(
            f"{first} needs a column that the trials have too, and that names each row."
        )
    interview.settle(items=given, item=keys[0])
    say(f"Each trial's item is looked up by '{keys[0]}'.")
    interview.show_columns()


def _kinds_of(interview: Interview, names: list[str]) -> dict[str, Any]:
    """The flags for these features. What the values cannot settle is asked."""
    columns = {name: interview.draft.column(name) for name in names}
    values = {n: [v for v in column.values if not is_gap(v)] for n, column in columns.items()}
    kinds = {name: kind_of(column) for name, column in columns.items()}
    if len(names) == 1 and kinds[names[0]] == "nominal":
        return _as_code(names[0], values[names[0]])
    words = [set(found) for found in values.values() if not are_numbers(found)]
    if len(words) == len(names) > 1 and len(words[0]) > 2 and words[0] & words[1]:
        question = "Do these columns list the cues that were shown, in no special place? yes or no."
        if ask(question, "", is_yes):
            return {"cues": names}
    amounts = [name for name in names if kinds[name] == "continuous"]
    if unclear := [
        n for n in names if not kinds[n] and are_numbers(values[n]) and len(values[n]) > 2
    ]:
        amounts += ask(
            f"Which of {series(unclear)} are amounts, such as a length, where 2 lies between 1 and "
            "3? In the others, a number is only a name.",
            ",".join(unclear),
            lambda answer: unclear if answer.casefold() == _ALL else interview.columns_in(answer),
        )
    named = [name for name in names if name not in amounts]
    absent = [name for name in named if len(values[name]) < len(columns[name].values)]
    return {"nominal": named, "continuous": [n for n in names if n in amounts], "absent": absent}


def _as_code(name: str, values: list[str]) -> dict[str, Any]:
    """One column may spell several features, as 011 or big-red-circle does."""
    for count in range(2, 13) if len(values) > 3 else ():
        names = [f"{name}{place}" for place in range(1, count + 1)]
        with suppress(ValueError):
            parts = zip(*(parts_of(value, names) for value in values), strict=True)
            if all(1 < len(set(part)) <= 4 for part in parts):
                question = f"Does '{values[0]}' spell {count} features? Name them, or answer none."
                names = ask(question, ",".join(names), lambda a: _names_for(count, a))  # noqa: B023
                return (
                    {"split": [f"{name}={','.join(names)}"], "nominal": names}
                    if names
                    else {"nominal": [name]}
                )
    return {"nominal": [name]}


def _names_for(count: int, answer: str) -> list[str]:
    names = [] if answer.casefold() in (NONE, "no") else answer.replace(",", " ").split()
    if names and len(set(names)) != count:
        raise SortalError(f"Give {count} different names, or none.")
    return names


def is_yes(answer: str) -> bool:
    if answer.casefold() not in ("y", "yes", "n", "no"):
        raise SortalError("Answer yes or no.")
    return answer.casefold()[0] == "y"


def ask_time(interview: Interview) -> None:
    interview.ask_for_columns("Which column has the response time, if any?", "rt")
    if "keep" in interview.draft.blanks:  # the times may show rows that only pad the file
        ask_rows(interview)


# Each question, with the flags that make it needless if they were given with the command.
QUESTIONS: list[tuple[Callable[[Interview], None], tuple[str, ...]]] = [
    (ask_person, ("participant",)),
    (ask_label, ("label",)),
    (ask_response, ("response",)),
    (ask_scoring, ("keys", "correct", "error")),
    (ask_rows, ("keep",)),
    (ask_parts, ("practice", "no_feedback", "observed", "visit", "problem")),
    (ask_groups, ("between", "given")),
    (ask_features, FEATURE_FLAGS),
    (ask_time, ("rt",)),
]
