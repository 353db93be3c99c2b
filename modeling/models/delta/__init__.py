"""The delta rule, with single or configural cues."""
