"""What several topics use: ANOVAs, change over blocks, maps and populations."""
