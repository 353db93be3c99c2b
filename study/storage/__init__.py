"""A study on disk: its folder, logs, records, exclusions and locks."""
