"""Times, old/new judgements, ratings and inferences, beside what the fitted models predict."""

from ..base import Topic
from .beliefs import measure
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe, measure)
