"""Pages to read: one for each student, and one about the class."""
