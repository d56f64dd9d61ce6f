"""All that travels in a handout, and so needs numpy alone: decks, calling, marking and the self-check."""
