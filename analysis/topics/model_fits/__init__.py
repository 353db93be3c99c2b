"""The fitted models: how they compare, what they predict, and their parameters."""

from ..base import Topic
from .fits import measure
from .section import describe
from .tables import compute

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure)
