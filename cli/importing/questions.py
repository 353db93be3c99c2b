"""The questions about what the columns mean. Each is skipped if the files leave nothing to ask."""

import re
from contextlib import suppress

from ...study.errors import SortalError, counted, listed
from ...study.importing.cells import IS_CORRECT, verdict_key
from ...study.importing.mapping import expanded, names_in, parse_test
from ...study.importing.proposing.people import share_constant
from ...study.tables.formats.rows import SeveralTables
from ...study.tables.headers import NoHeader
from ...study.tables.table import is_missing
from .interview import Interview
from .prompts import NONE, ask, say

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
            listed(sorted(set(interview.draft.table.optional_text(name)) - {""}), 8)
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


def tests_in(interview: Interview, answer: str) -> list[str]:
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
        lambda answer: interview.settle(keep=tests_in(interview, answer)),
    )


def ask_groups(interview: Interview, *, always: bool = False) -> None:
    draft = interview.draft
    facts = [name for name in draft.table.names if share_constant(draft, name) > 0.8]
    facts = [
        name
        for name in facts
        if name not in draft.mapping.participant or draft.mapping.participant[1:]
    ]
    if facts or always:
        known = f" People differ in {listed(facts, 8)}." if facts else ""
        question = f"Which columns say what condition a person was in?{known}"
        interview.ask_for_columns(question, "between")


def ask_time(interview: Interview) -> None:
    interview.ask_for_columns("Which column has the response time, if any?", "rt")
    if "keep" in interview.draft.blanks:  # the times may show rows that only pad the file
        ask_rows(interview)
