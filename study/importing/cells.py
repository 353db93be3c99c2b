"""Interpreting one cell of another program's file."""

import ast
import re
from collections.abc import Collection, Sequence

from ..errors import listed
from ..tables.formats.nested import as_cell, json_in
from ..tables.table import SPACE, Table, is_missing, spelling_key

_VERDICTS = dict.fromkeys(("correct", "right", "hit"), True)
_VERDICTS |= dict.fromkeys(("incorrect", "wrong", "error"), False)
IS_CORRECT = _VERDICTS | dict.fromkeys(("1", "+1", "true", "yes"), True)
IS_CORRECT |= dict.fromkeys(("0", "-1", "false", "no"), False)
_TIME_OUTS = ("timeout", "time out", "too slow", "miss", "no response")


def one_line(cell: str) -> str:
    text = cell if cell.isprintable() else " ".join(cell.split())
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"{cell!r} holds a control character. Type the value again.")
    return text


def or_empty(cell: str) -> str:
    return "" if is_missing(cell) else one_line(cell)


def list_in(cell: str) -> list[str] | None:
    """The values of a list as JSON, Python, NumPy, MATLAB or R writes one, or else None."""
    if isinstance(found := json_in(cell), list):
        return ["" if value is None else as_cell(value) for value in found]
    inside = re.fullmatch(r"(?s)\[(.*)\]|c?\((.*)\)", re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell))
    if inside is None or len(cell) > 10_000:
        return None
    text = (inside[1] or inside[2] or "").strip()
    if re.fullmatch(r"[\w\s.+-]*", text):
        return text.split()
    try:
        return list(map(str, ast.literal_eval(f"[{text}]")))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return [part.strip() for part in re.split("[,;]", text)]


def single_value(several: str | None, labels: Collection[str], cell: str) -> str:
    """The value in a cell that PsychoPy or jsPsych may have written as a list, such as ['k'].

    A word for a missing value, such as None, gives "" unless it is one of the `labels`.
    """
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell)
    if re.match(r"""\[\s*(['"\d\].-]|None|True|False)""", text) and (
        (values := list_in(text)) is not None
    ):
        if len(values) > 1 and several is None:
            raise ValueError(
                f"{cell} holds several values. Add --several first, or --several last."
            )
        text = values[-1 if several == "last" else 0] if values else ""
    if text == " ":
        return SPACE
    return "" if is_missing(text) and text not in labels else " ".join(text.split())


def parts_of(code: str, names: Sequence[str]) -> list[str]:
    """A code such as 011, circle-blue or [0, 1, 1], as a value for each name."""
    if (listing := list_in(code)) is not None and len(listing) == len(names):
        return listing
    ways = [re.split(r"\s*[,;|]\s*", code), re.split(r"[-_ /]", code), list(code)]
    for parts in ways if listing is None else ():
        if len(parts) == len(names) and all(part.strip("-_ /") for part in parts):
            return parts
    cure = "Format the column as text." if code.isdigit() else "Correct it, or use --keep."
    cause = " (a spreadsheet drops leading zeros)" if code.isdigit() else ""
    raise ValueError(
        f"'{code}' does not have the {len(names)} parts {listed(names)}{cause}. {cure}"
    )


def cues_in(cell: str) -> list[str]:
    """The cues that a cell names: one, a list, or several joined by , ; | or +."""
    listing = list_in(cell)
    names = re.split("[,;|+]", cell) if listing is None else listing
    return list(filter(None, (or_empty(name.strip()) for name in names)))


def verdict_key(cell: str) -> str:
    return spelling_key(cell.replace("\N{MINUS SIGN}", "-")).rstrip("!.")


def correctness(
    table: Table, column: str, *, inverted: bool, is_relied_on: bool
) -> list[bool | None]:
    """Whether each trial was correct, or None for a time-out. With `inverted`, 1 means wrong.

    `is_relied_on` says that the label or the response will be worked out from this column.
    """
    keys = set(map(verdict_key, set(table.text(column))))

    def is_right(cell: str) -> bool | None:
        key = verdict_key(cell)
        if is_missing(cell) or key in _TIME_OUTS:
            return None
        if key not in IS_CORRECT:
            raise ValueError(
                f"'{cell}' is neither right nor wrong. List the codes for right, wrong and any "
                "time-out, as in --correct-codes 1,2,3."
            )
        if key == "-1" and (inverted or (is_relied_on and "0" in keys)):
            raise ValueError(
                "-1 could mark an error or a time-out. Name both --label and --response or, if "
                "it marks a time-out, add --missing -1."
            )
        return IS_CORRECT[key] != (inverted and key not in _VERDICTS)

    return table.converted(column, is_right)


def coded_verdict(codes: Sequence[str], cell: str) -> bool | None:
    """The codes stand for right, for wrong and then for time-outs."""
    keys = list(map(verdict_key, codes))
    if verdict_key(cell) not in keys and not is_missing(cell):
        raise ValueError(f"'{cell}' is not one of the --correct-codes. Add it if it is a time-out.")
    return {keys[0]: True, keys[1]: False}.get(verdict_key(cell))


def visit_number(cell: str) -> int:
    numbers = re.findall("[0-9]+", spelling_key(cell))
    if len(numbers) != 1 or len(numbers[0]) > 4:
        raise ValueError(f"'{cell}' does not number a visit. Write 1, 2 or day1, day2.")
    return int(numbers[0])
