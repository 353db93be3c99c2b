"""Names that no factor, dimension or item column may have, since our tables use them.

None may be added for every design: those that were released must go on loading. A later column is
reserved only where it is used, or gives way, through `tables.names`.
"""

from .logged import has_quiz, has_ratings, has_roles, is_probabilistic, planned_facts
from .schema import Design

RESERVED_NAMES = frozenset(
    [
        *("participant", "trial", "phase", "block", "context", "label", "feedback", "response"),
        *("correct", "rt", "key", "shown_label", "background", "onset", "late_frames"),
        *("interrupted", "source", "status", "ttc", "censored", "efficiency", "model", "note"),
        *("n_trials", "accuracy", "observer", "parameter", "estimate", "low", "high", "at_bound"),
        *("n_misses", "median_rt"),
    ]
)


def reserved_in(design: Design) -> frozenset[str]:
    if design.session_format == 1:
        return RESERVED_NAMES
    return RESERVED_NAMES.union(
        ("asked", "answer", "taught"),
        (name for name in planned_facts(design) if name not in design.within),
        ("role",) if has_roles(design) else (),
        ("rating", "rating_rt") if has_ratings(design) else (),
        ("rewarded",) if is_probabilistic(design) else (),
        ("catch_accuracy",) if any(phase.catch for phase in design.phases) else (),
        ("quiz_failures",) if has_quiz(design) else (),
    )
