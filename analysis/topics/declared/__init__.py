"""The tests that the design declares, in their order."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
