"""Showing marks: feedback pages, the review site and similarity."""
