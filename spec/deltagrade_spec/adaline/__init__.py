"""Adaline."""
