"""A learner that induces a schema from relations, and counts features."""
