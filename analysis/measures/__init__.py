"""Scores and fits as tables. Each is a function of a dataset, and writes nothing."""
