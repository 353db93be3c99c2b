"""Models and parameters in a reader's words. Result files keep the names as they were typed."""

import re
import textwrap

from ...modeling.registry import BUILT_IN
from ...study.errors import series

_AXIS_WIDTH = 26  # letters, under one of four panels


def model_title(name: str) -> str:
    """For a sentence: `gcm:recency=yes` is "the GCM with recency"."""
    model, *assignments = name.split(":")
    phrases, details = [BUILT_IN[model].title if model in BUILT_IN else model], []
    for assignment in assignments:
        key, _, value = (part.strip() for part in assignment.partition("="))
        words = key.replace("_", " ")
        if (key, value) == ("per_context", "yes"):
            phrases.append("for each context")
        elif key in ("dimensions", "plane"):
            phrases.append(
                f"on {'the best dimension' if value == 'best' else series(value.split(','))}"
            )
        elif value in ("yes", "no"):
            details.append(words if value == "yes" else f"no {words}")
        else:
            details.append(f"{value} {words}" if value[:1].isalpha() else f"{words} at {value}")
    return " ".join([*phrases, *([f"with {series(details)}"] if details else [])])


def model_label(name: str) -> str:
    """For a table or a legend. A user's own name keeps its case."""
    title = model_title(name).removeprefix("the ")
    return title[:1].upper() + title[1:] if name.partition(":")[0] in BUILT_IN else title


def gist(description: str) -> str:
    """The opening words of a parameter's description, such as "the attention weight of x"."""
    opening = re.split(r"[.:;,](?:\s|$)", description, maxsplit=1)[0]
    return opening[:1].lower() + opening[1:] if opening[1:2].islower() else opening


def explained(name: str, description: str) -> str:
    return f"{name} ({gist(description)})" if description else name


def parameter_label(name: str, description: str) -> str:
    """For an axis or a panel."""
    return textwrap.fill(explained(name, description), _AXIS_WIDTH, max_lines=4, placeholder="…)")
