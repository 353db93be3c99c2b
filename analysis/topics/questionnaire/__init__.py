"""What people answered to the design's questions."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
