"""Running work on every core or on a cluster, and never twice."""
