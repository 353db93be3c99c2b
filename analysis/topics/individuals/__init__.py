"""A card for each person, with their learning curve and their scores."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
