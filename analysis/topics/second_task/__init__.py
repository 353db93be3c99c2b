"""How well people did the task that ran beside the categorization."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
