"""Judging, scoring and diagnosis. Needs numpy alone, because handouts carry a copy of it."""
