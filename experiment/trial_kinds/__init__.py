"""What happens on a trial: a file for each kind that a phase can name."""
