"""Which of the columns that an import carried could single a person out."""

from collections import Counter
from collections.abc import Collection, Sequence

from ..design.logged import VISIT
from ..design.schema import Design
from ..storage.session import Session

SMALLEST_GROUP = 5  # the usual threshold in statistical disclosure control


def carried_columns(design: Design) -> list[str]:
    """An imported study's questions are all carried columns, since sortal asked none of them."""
    about_people = [] if design.runnable else [question.name for question in design.questions]
    return [*about_people, *(design.imported.columns if design.imported else ())]


def identifying_columns(
    design: Design, sessions: Sequence[Session], kept: Collection[str]
) -> list[str]:
    """The carried columns, other than those `kept`, that are not known to be safe.

    A column is safe if several people share each of its values. Facts about people are judged
    together, since sex and handedness can single out someone whom neither does alone.
    """
    unsafe = []
    profiles = [tuple(session.condition[name] for name in design.given) for session in sessions]
    for name in carried_columns(design):
        if name in kept:
            continue
        if name in design.tags:
            seen = [{trial.tags.get(name, "") for trial in session.trials} for session in sessions]
            counts = Counter(value for values in seen for value in values if value)
            numbers_visits = name == VISIT and all(v.isdigit() and len(v) < 5 for v in counts)
            is_safe = numbers_visits or all(count >= SMALLEST_GROUP for count in counts.values())
        else:
            answers = (session.record.answers.get(name, "") for session in sessions)
            wider = [(*profile, answer) for profile, answer in zip(profiles, answers, strict=True)]
            is_safe = all(count >= SMALLEST_GROUP for count in Counter(wider).values())
            profiles = wider if is_safe else profiles
        if not is_safe:
            unsafe.append(name)
    return unsafe
