"""Laws from a solution: drawing the inputs that assignment.toml describes, and asking the master what is due."""
