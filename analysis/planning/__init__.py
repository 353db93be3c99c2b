"""Before anyone is tested: power, difficulty, recovery and the pre-registration."""
