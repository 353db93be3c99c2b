"""The ideal observer's errors over the person's, on the same trials."""

from ..base import Topic
from .section import describe
from .tables import columns, compute, measure

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure, columns)
