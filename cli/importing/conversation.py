"""`sortal import` at a terminal: ask what the columns mean, show the result, and ask to write."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import typer

from ...study.errors import SortalError, choose_from, series
from ...study.importing.command_line import import_command
from ...study.importing.importer import SCORING_FLAGS, mapping_flags, rehearse
from ...study.importing.mapping import ImportMapping, mapping_from, saved_settings, settings_in
from ...study.importing.proposing.features import FEATURE_FLAGS
from . import questions
from .feature_questions import ask_features
from .interview import Interview
from .part_questions import ask_parts, ask_practice
from .prompts import ask, say
from .summary import details, first_trials, print_warnings, trials_added

Question = Callable[[Interview], None]

# Each question, with the flags that make it needless if they come with the command.
_QUESTIONS: dict[Question, tuple[str, ...]] = {
    questions.ask_person: ("participant",),
    questions.ask_label: ("label",),
    questions.ask_response: ("response",),
    questions.ask_scoring: ("keys", "correct", "error"),
    questions.ask_rows: ("keep",),
    ask_parts: ("practice", "no_feedback", "observed", "visit", "problem"),
    questions.ask_groups: ("between", "given"),
    ask_features: FEATURE_FLAGS,
    questions.ask_time: ("rt",),
}
_CHANGES: dict[str, list[Question]] = {
    "person": [questions.ask_person],
    "answers": [questions.ask_label, questions.ask_response, questions.ask_scoring],
    "rows": [partial(questions.ask_rows, always=True)],
    "parts": [ask_parts],
    "practice": [ask_practice],
    "conditions": [partial(questions.ask_groups, always=True)],
    "features": [ask_features],
    "time": [questions.ask_time],
}
_REPEATABLE = ("keep", "keys", "split", "depends")


def has_questions(folder: Path, flags: dict[str, Any]) -> bool:
    """Whether someone is there to ask, and neither the flags nor an earlier import say enough."""
    if folder.is_file() or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    return not mapping_from(saved_settings(folder) | settings_in(mapping_flags(flags))).is_complete


def converse(folder: Path, files: list[Path], flags: dict[str, Any]) -> dict[str, Any] | None:
    """The flags that the user has agreed to import with, or None."""
    is_dry = flags.pop("dry_run")
    given = saved_settings(folder) | {
        k: v for k, v in flags.items() if v or type(v) in (int, float)
    }
    given.pop("format", None)
    interview = Interview(folder, files, dict(given))
    try:
        questions.ask_how_to_read(interview)
        print()
        say(
            "Answer with a column's name or number, and put commas between several. Enter takes "
            "the guess in brackets. Ctrl-C stops, and nothing is written until you agree."
        )
        for question, needless_with in _QUESTIONS.items():
            if not any(flag in given for flag in needless_with):
                _put(question, interview)
        while (is_agreed := _review(interview, is_dry=is_dry)) is None:
            pass
    except (KeyboardInterrupt, EOFError):
        print("\nStopped. Nothing was written.")
        raise typer.Exit(130) from None
    print("\nThis command imports the same, with no questions:")
    print(f"  {import_command(folder, files, interview.flags)}")
    return interview.flags if is_agreed else None


def _put(question: Question, interview: Interview) -> None:
    """A question starts again if its answers turn out not to fit the files."""
    try:
        question(interview)
    except SortalError as error:
        say(str(error))
        _put(question, interview)


def _review(interview: Interview, *, is_dry: bool) -> bool | None:
    """Show what would be imported. Returns whether to import, or None after a change."""
    print()
    try:
        account, _, converted = rehearse(interview.folder, interview.files, interview.flags)
    except SortalError as error:
        say(f"This cannot be imported yet. {error}")
        words, default, question = ["no"], "", "Answer no to stop."
    else:
        if doubt := interview.draft.blanks.get("order"):
            account.warnings.append(f"{doubt[0].upper()}{doubt[1:]} --order COLUMN sorts them.")
        print_warnings(account)
        for line in (f"That makes {trials_added(account)}.", *details(account)):
            say(line)
        print(*first_trials(converted), sep="\n")
        words, default = ["yes", "no"], "" if account.warnings and not is_dry else "yes"
        question = f"{'Is this right' if is_dry else 'Import these trials'}? Answer yes or no."

    def understand(answer: str) -> str:
        if answer.startswith("--"):
            interview.settle(**_flags_in(answer, interview.flags))
            return ""
        word = {"y": "yes", "n": "no"}.get(answer.casefold(), answer.casefold())
        if word not in (known := [*words, *_CHANGES]):
            raise SortalError(choose_from(word, known))
        return word

    changes = (
        f"To change an answer, type {series(_CHANGES, 'or')}. Or add a flag, such as --carry age."
    )
    word = ask(f"{question} {changes}", default, understand)
    for change in _CHANGES.get(word, ()):
        _put(change, interview)
    return word == "yes" and not is_dry if word in words else None


def _flags_in(answer: str, current: dict[str, Any]) -> dict[str, Any]:
    """Flags as on a command line, but with no need of quotes. One with no value is dropped."""
    known = [*ImportMapping.model_fields, *SCORING_FLAGS, "items"]
    flags: dict[str, Any] = {}
    for typed, text in re.findall(r"--([\w-]*)[ =]?(.*?)(?=\s+--|$)", answer):
        name, value = typed.replace("-", "_"), text.strip().strip("\"'")
        if name not in known or name == "format":
            raise SortalError(f"There is no flag --{typed}. `sortal import --help` lists them.")
        if name in _REPEATABLE and value:
            flags[name] = [*(current | flags).get(name, ()), value]
        elif name in SCORING_FLAGS and value:
            try:
                flags[name] = float(value) if name == "accuracy" else int(value)
            except ValueError:
                raise SortalError(f"--{typed} takes a number, and not '{value}'.") from None
        else:
            flags[name] = value or name == "exact_case"
    mapping_from(settings_in(mapping_flags(flags)))
    return flags
