"""The self-check: the grader's own marking code and a public deck, packed into one cell of the handout."""
