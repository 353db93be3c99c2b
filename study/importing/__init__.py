"""Bringing other programs' trials in."""
