"""What a participant is told about an answer, and how a typed one is read.

`player/answers.js` reads them in the same way in a browser, and a test holds the two together.
"""

import math
import re
import unicodedata
from typing import NamedTuple

from ..study.design.pages import Question
from ..study.design.presentation import Texts
from .screen import MOST_TYPED

_SIGNS = str.maketrans({"−": "-", "\N{ARABIC DECIMAL SEPARATOR}": ".", ",": "."})
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")


class Reading(NamedTuple):
    answer: str = ""
    objection: str = ""  # one of the names in `objections_to`


def read_answer(question: Question, typed: str) -> Reading:
    """For a question with options, `typed` is the number of the one that is selected."""
    if not (typed := typed.strip()):
        return Reading(objection="confirm_skip" if question.optional else "unanswered")
    if question.kind != "number":
        return Reading(typed) if len(typed) <= MOST_TYPED else Reading(objection="too_long")
    signs = unicodedata.normalize("NFKC", typed).translate(_SIGNS)
    plain = "".join(str(unicodedata.decimal(sign, sign)) for sign in signs)  # of any script
    low, high = question.limits
    is_number = _NUMBER.fullmatch(plain) and math.isfinite(float(plain))
    if not is_number or _MAYBE_THOUSANDS.fullmatch(plain):
        return Reading(objection="unclear_number")
    return Reading(plain) if low <= float(plain) <= high else Reading(objection="out_of_range")


def objections_to(question: Question, texts: Texts) -> dict[str, str]:
    """What is said, by its name, when an answer cannot be taken."""
    low, high = (f"{limit:.15g}" for limit in question.limits)
    return {
        "unanswered": texts.unanswered,
        "confirm_skip": texts.confirm_skip,
        "unclear_number": texts.unclear_number,
        "out_of_range": texts.out_of_range.replace("{low}", low).replace("{high}", high),
        "too_long": texts.too_long.replace("{high}", str(MOST_TYPED)),
    }
