"""Accuracy: its curves, its change over blocks, and whether it beats chance."""

from ..base import Topic
from .section import describe
from .tables import columns, compute

TOPIC = Topic(compute, describe, columns=columns)
