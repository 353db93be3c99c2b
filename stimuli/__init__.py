"""Category structures, trial sequences, and what each item looks like."""
