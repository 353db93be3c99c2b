"""SUSTAIN: clusters that are recruited by errors."""
