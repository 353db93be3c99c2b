"""A file of scores, read for an ANOVA."""

from .score_tables import anova_of_file

__all__ = ["anova_of_file"]
