"""A stand-in for `nose.tools`, which many nbgrader tests import, and which does not run on Python 3.12."""

import re
from types import ModuleType


class NoseTools(ModuleType):
    """Its checks are unittest's own, under names in snake case."""

    def __init__(self, name: str) -> None:
        import unittest

        super().__init__(name)
        case = unittest.TestCase()
        methods = {
            re.sub("(?=[A-Z])", "_", each).lower(): getattr(case, each)
            for each in dir(case)
            if each.startswith("assert") and "_" not in each
        }
        plurals = {f"{each}s": method for each, method in methods.items() if each.endswith("_equal")}
        vars(self).update(methods, **plurals, ok_=case.assertTrue, eq_=case.assertEqual, __path__=[])
