"""Making an assignment: `new`, `audit` and `release`."""
