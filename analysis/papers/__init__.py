"""`sortal reproduce`: the published results, computed afresh and set beside the printed ones."""
