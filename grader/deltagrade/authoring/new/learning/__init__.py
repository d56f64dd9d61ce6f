"""Learning exercises from a master: watch how it calls its solutions, and generalise those calls."""
