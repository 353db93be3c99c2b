"""How attention shifts over blocks, in the best of the fitted models that learn it."""

from ..base import Topic
from .section import describe
from .tables import compute, measure

TOPIC = Topic(compute, describe, measure)
