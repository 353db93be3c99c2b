"""From responses to parameters, for one person and for a group."""
