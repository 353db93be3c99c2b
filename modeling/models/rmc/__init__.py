"""The rational model of categorization. Start at `model.py`."""
