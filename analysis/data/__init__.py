"""The one way to group trials, cut them into blocks, name items and average over people."""
