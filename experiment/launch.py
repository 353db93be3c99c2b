"""The place from which the tests' helpers import a sitting."""

from .sitting import Sitting as Sitting
