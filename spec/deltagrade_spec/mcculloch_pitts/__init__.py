"""McCulloch-Pitts units."""
