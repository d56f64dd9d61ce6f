"""Starting an instructor's own assignment, from a shipped one, an example or a solved notebook."""
