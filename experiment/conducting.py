"""The name by which the tests' helpers run a sitting."""

from .sitting import run_sitting

attend = run_sitting
