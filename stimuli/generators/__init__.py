"""Where items come from: a file for each generator."""
