"""How items are drawn: a file for each `kind` of `[stimulus]`."""
