"""What labs usually call each kind of column. A name is only a hint: the content decides."""

import re
from typing import Literal

from ..tables.table import column_key

Kind = Literal[
    "id", "counter", "stage", "visit", "label", "response", "rt", "duration", "verdict", "context",
    "factor", "item", "practice", "test", "ending", "error", "other",
]  # fmt: skip

_NUMBER = r"( ?(p?id|n[or]?|num|number|code|name|type))?"
_USUAL_NAMES: dict[Kind, str] = {
    "id": r"(participant|sub(j(ect)?)?|sbj|p|ppt?|person|user|worker|prolific|unique|run|vpn?|ss?)"
    r"( ?(private|public))?( ?(p?id|n[or]?|num|number|code|name))?|[sp]?id|who|result",
    "counter": r"(.* |this|cur|current|total)?(trial|response|event)s?"
    r" ?(n[or]?|num|number|index|idx|count|counter)|(.* |this)?trials?|this ?n|n|index|order",
    "stage": r"(.* |this|sub)?(block|phase|rep|repn|repetition|round|part|stage|session|day|visit"
    rf"|run|cycle|epoch|task|display|procedure|running|sender){_NUMBER}(\[.*\])?",
    "visit": rf"(.* )?(day|visit|session){_NUMBER}",
    "label": r".*(corr(ect)? ?(ans(wer)?|resp(onse)?|key|choice|cat(egory)?|label)|cresp)"
    r"|(log|true ?)?(cat(egory)?|label|class)|answer|truth|target",
    "response": r"resp(onse)?|choice|key ?press(ed)?|keys?|said|guess|button( pressed)?",
    "rt": r"(.* )?(rt|latency|(reaction|response) ?time)( ?(ms|s|sec))?",
    "duration": r"secs|duration",
    "verdict": r"(is ?)?corr(ect)?|acc(uracy)?|err(or)?|fb|feedback|reward|outcome|score|right|hit",
    "error": r"err(or)?",
    "context": r"context|background",
    "factor": rf"cond(it(ion)?)?|group|type|prob(lem)?{_NUMBER}",
    "item": rf"(log)?(stim(ulus|uli)?|item|image|img|picture|exemplar)( ?file)?{_NUMBER}",
    "practice": r".*(prac|warm|example).*",
    "test": r".*(test|transfer|generali).*",
    "ending": r"ended on|timed? ?out",
    "other": r".*(trial|time|date|version|index|number|screen|zone|attempt|node|frame|started"
    r"|stopped|onset|offset|timed out|counterbal|seed|stamp|^this|ended|^ran$|^unnamed).*",
}


def is_named_as(kind: Kind, name: str) -> bool:
    """Whether a name is usual for this kind of column.

    In `key_resp.keys`, `keys` counts too, and so does `answer` in `Spreadsheet: ANSWER`.
    """
    key = column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]))
    forms = key, column_key(name[:200]), re.split(r"\.|: ", key)[-1]
    return any(re.fullmatch(_USUAL_NAMES[kind], form) for form in forms)
