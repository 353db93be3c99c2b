"""What shows the timeline's screens, and returns an input."""
