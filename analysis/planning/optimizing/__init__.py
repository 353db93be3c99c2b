"""Searching for a design that tells models apart, or that measures a model's parameters."""
