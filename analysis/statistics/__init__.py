"""ANOVA, contrasts, assumption checks and the analysis of censored times."""

ALPHA = 0.05
