"""Responses to test items, and how well the rational model predicts them unfitted."""

from ..base import Topic
from .rational_model import columns, measure
from .section import describe
from .tables import compute

__all__ = ["TOPIC", "measure"]

TOPIC = Topic(compute, describe, measure, columns)
