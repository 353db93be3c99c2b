"""ANOVA, contrasts, assumption checks and the analysis of censored times."""
