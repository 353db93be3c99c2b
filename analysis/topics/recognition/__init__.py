"""Old/new recognition: hits, false alarms and d′."""

from ..base import Topic
from .section import describe
from .tables import columns, compute

TOPIC = Topic(compute, describe, columns=columns)
