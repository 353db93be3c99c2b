"""Trials to criterion, and their efficiency against the ideal observer's."""

from ..base import Topic
from .section import describe
from .tables import columns, compute, measure

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure, columns)
