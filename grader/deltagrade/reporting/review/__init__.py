"""Marking by hand: the local page, and shares for assistants."""
