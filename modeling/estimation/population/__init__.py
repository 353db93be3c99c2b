"""Fitting a population and its members together."""
