"""ATRIUM: rules and exemplars, mixed by a gate."""
