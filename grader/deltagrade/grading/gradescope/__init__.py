"""A Gradescope autograder: `bundle` writes the zip, and `runner` is what it runs in their container."""
