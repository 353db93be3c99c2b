"""The generalized context model."""
