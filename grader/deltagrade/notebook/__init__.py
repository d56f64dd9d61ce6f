"""Notebooks as text: reading files, parsing cells, slicing, and the solution markers of a master."""
