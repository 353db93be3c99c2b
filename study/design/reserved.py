"""Names that no factor, dimension or item column may have, since our tables use them.

None may be added: designs that were released must go on loading. A later column gives way instead,
through `tables.names`.
"""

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
RESERVED_BY_KINDS_OF_TRIAL = ("asked", "answer", "taught")


def reserved_in(design: Design) -> frozenset[str]:
    return RESERVED_NAMES.union(() if design.only_classifies else RESERVED_BY_KINDS_OF_TRIAL)
