"""Navarro's γ: the one that the model learns, and each person's."""

from ..base import Topic
from .gamma import columns, measure
from .section import describe
from .tables import compute

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure, columns)
