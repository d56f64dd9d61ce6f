"""Marking notebooks: a class, one file, and the places where that work runs."""
