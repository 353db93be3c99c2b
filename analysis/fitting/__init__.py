"""Fitting models to a dataset: what was asked for, the plan, and the fits as tables."""
