"""The Method's sentences as a plan, so that a pre-registration and a report share one text."""

import re

from ...study.design.schema import Design

# A clause that depends on another stays in the present.
_PRESENT = {
    "was pressed": "is pressed",
    "was answered": "is answered",
    "if it was": "if it is",
    "item had": "item has",
    "octagon was": "octagon is",
    "that were drawn": "that are drawn",
    "that varied": "that vary",
    "that differed": "that differ",
    "that took": "that take",
    "which named": "which names",
    "showed each": "shows each",
    "participants belonged to": "participants belong to",
    "who stopped": "who stops",
    "learner left": "learner leaves",
    "category came": "category comes",
    "observer saw": "observer will see",
    "and gave": "and give",
    "digit had": "digit has",
}
_FUTURE = {
    "was not": "will not be",
    "were not": "will not be",
    "is not analysed": "will not be analysed",
    "was": "will be",
    "were": "will be",
    "had": "will have",
    "varied between": "will vary between",
    "varied within": "will vary within",
    "varied on": "will vary on",
    "belonged to": "will belong to",
    "showed the": "will show the",
    "began with": "will begin with",
    "ended with": "will end with",
    "appeared in": "will appear in",
    "asked about": "will ask about",
    "gave consent": "will give consent",
    "knew the": "will know the",
    "differed from": "will differ from",
    "did not end": "will not end",
    "answer got": "answer will get",
    "dropped one": "will drop one",
    "Feedback named": "Feedback will name",
    "response scored": "response will score",
    "one scored": "one will score",
    "non-learner scored": "non-learner will score",
    "learner counted": "learner will count",
    "counterbalancing covered": "counterbalancing will cover",
    "Counterbalancing covered": "Counterbalancing will cover",
    "block covered": "block will cover",
    "ANOVAs used": "ANOVAs will use",
    "means weigh": "means will weigh",
}


def in_future(text: str, design: Design) -> str:
    """Quotations and the user's names are left as they are."""
    names = [*design.factors, *design.phase_names, *design.dimensions, *design.all_labels]
    names += [*design.shown_labels, *design.contexts, *(q.name for q in design.questions)]
    names += [level for levels in design.factors.values() for level in levels]
    phrases = {name: name for name in names if " " in name} | _PRESENT | _FUTURE
    longest_first = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.sub(
        rf"“[^”]*”|(?<![\w-])(?:{longest_first})(?![\w-])",
        lambda match: phrases.get(match[0], match[0]),
        text,
    )
