"""Each person's strategy in each stretch of trials, by decision bounds."""

from ..base import Topic
from .classification import measure
from .section import describe
from .tables import compute

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure)
