"""A person at a PsychoPy window."""
