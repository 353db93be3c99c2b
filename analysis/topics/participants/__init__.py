"""Who took part, from enrolment to analysis."""

from ..base import Topic
from .section import describe
from .tables import compute

TOPIC = Topic(compute, describe)
