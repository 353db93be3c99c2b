"""EXIT: rapid shifts of attention among cues."""
