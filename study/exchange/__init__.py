"""Bringing other programs' files in, and sending a study out."""
