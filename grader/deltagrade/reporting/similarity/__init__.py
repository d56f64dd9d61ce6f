"""Pairs of submissions that have more in common than chance explains. Nothing here changes a mark.

`tokens` reads code, `rarity` weighs it against the class, `pairing` finds and scores pairs, `evidence` sets
them side by side, and `comparing` does all that for a results folder.
"""
