"""Inference in the rational model of categorization. The models are in `models/rmc.py`."""
