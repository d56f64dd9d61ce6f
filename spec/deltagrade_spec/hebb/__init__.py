"""Hebb's rule."""
