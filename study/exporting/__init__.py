"""Sending a study out, with its IDs replaced."""
