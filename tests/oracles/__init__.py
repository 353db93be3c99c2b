"""Plain second implementations, written from the equations and sharing no code with sortal."""
