"""From what the instructor brings (downloads, groups, times) to who sent which notebook, and when."""
