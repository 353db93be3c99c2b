"""Ratings of how alike two items are, and the space that they imply."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
