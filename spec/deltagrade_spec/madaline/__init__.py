"""Madaline and MRI."""
