"""Calling a student's code, inside the student's own process. Imports neither the spec nor the reference."""
