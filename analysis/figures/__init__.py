"""Figures as plain data, and drawing them with Matplotlib."""
