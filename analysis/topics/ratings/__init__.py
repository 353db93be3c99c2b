"""Ratings of typicality or confidence."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
