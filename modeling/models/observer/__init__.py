"""The ideal observer, with and without limits."""
