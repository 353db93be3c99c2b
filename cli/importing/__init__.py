"""What `sortal import` says and asks at the terminal."""
