"""What "correct" means for each learning rule. Knows nothing of notebooks or marks.

The names in `__init__.pyi`, with `strategies`, are the whole API for writing laws. They load on first
use, because marking needs only `judging` and must not pay for Hypothesis and sympy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
