"""Making unseeded randomness repeat, so that marks never depend on luck."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.random.bit_generator

SEED = 0


def seed_randomness() -> None:
    """Resets Python's and numpy's global generators."""
    random.seed(SEED)
    np.random.seed(SEED)


def seed_new_generators() -> Callable[[], None]:
    """Have `default_rng()`, `Random()` and the like take their seeds from `random`. Returns the undoing."""
    seed = random.Random.seed

    def seed_repeatably(generator: random.Random, a: Any = None, version: int = 2) -> None:
        seed(generator, random.getrandbits(64) if a is None else a, version)

    patches: list[tuple[Any, str, Any]] = [
        (numpy.random.bit_generator, "randbits", random.getrandbits),
        (random.Random, "seed", seed_repeatably),
        (random, "seed", seed_repeatably.__get__(vars(random)["_inst"])),
    ]
    originals = [(owner, name, getattr(owner, name, None)) for owner, name, _ in patches]

    def apply(changes: list[tuple[Any, str, Any]]) -> None:
        for owner, name, value in changes:
            setattr(owner, name, value)

    apply(patches)
    return lambda: apply(originals)
