"""A file for each command: it loads a study, computes, and saves."""
