"""Whether people partitioned their knowledge by context, measured with no model."""

from ..base import Topic
from .section import describe
from .tables import columns, compute, measure

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure, columns)
