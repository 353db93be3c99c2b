"""How what a learner knows becomes responses: choices, their times, and other judgements."""
