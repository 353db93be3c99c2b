"""Response times, by condition and by block."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
