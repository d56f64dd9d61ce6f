"""Grading notebooks on the early neural learning rules by mathematical law.

Each name in `__init__.pyi` does what the command of that name does. They load on first use, so that
importing this package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
