"""The built-in models.

A model with a compiled loop has a folder. Its `model.py` declares the parameters and, unless there
is an `equations.py`, opens with the equations as NumPy functions. Its `kernel.py` computes the same
numbers quickly, and need not be read to understand the model.

Throughout, a cue is a stimulus dimension or the context, a label is a category, and [z]₊ is
max(z, 0). Where an equation number is said to follow catlearn, it is the number that the R package
catlearn gives for that step of the paper.
"""
