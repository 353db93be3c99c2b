"""ALCOVE: exemplars, with attention that is learnt from errors."""
