"""How well people infer a hidden feature from the category."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
