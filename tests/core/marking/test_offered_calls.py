"""Whatever is wrong with a notebook, each call that its feedback offers fails when it is pasted there."""

import itertools
import pickle
import sys
import textwrap
import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from deltagrade.core.calling.calls import Caller
from deltagrade.core.marking.check_runs import CaseCache
from deltagrade.core.marking.explaining import Raised
from deltagrade_spec.judging.verdicts import judge_cases
from support.marking import deck_of, mark
from support.sample_class import RIGHT

ANSWERS = tomllib.loads((files("deltagrade.demo") / "answers.toml").read_text(encoding="utf-8"))
ENDLESS = "while epochs:\n    w = delta_step(w, X[0], t[0], 0)\nreturn w"
MOST_STEPS = 200_000


def bodies(name):
    """Right in some style, wrong in a known way, unwritten, or right only on some arguments."""
    right = st.sampled_from(ANSWERS["right"][name])
    spoilers = [
        "raise NotImplementedError",
        "assert len(w) != 3",
        "if w[0] < 0: return",
        "w = np.abs(w)",
        "w = w[::-1]",
    ]
    spoilt = st.builds("{}\n{}".format, st.sampled_from(spoilers), right)
    wrong = [each["body"] for each in ANSWERS["wrong"] if each["function"] == name]
    return st.one_of(right, spoilt, *map(st.just, wrong[:2]))


@cache
def case_cache():
    return CaseCache(deck_of("adaline"))


class Endless(Exception):
    pass


def pasted(source, namespace):
    """The reply to a call that is pasted into the notebook. Steps are counted in place of seconds."""
    steps = itertools.count()

    def count(frame, event, argument):
        if next(steps) > MOST_STEPS:
            raise Endless
        return count

    sys.settrace(count)
    try:
        return Caller(namespace).run([(source, pickle.dumps({}))], lambda index: None)[0]
    finally:
        sys.settrace(None)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.fixed_dictionaries({name: bodies(name) for name in RIGHT}))
@example({"delta_step": "return w + 1", "train": ENDLESS})
@example({"delta_step": "raise NotImplementedError", "train": ENDLESS})
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_offered_call_fails_on_the_submitted_notebook(chosen):
    deck, namespace = deck_of("adaline"), {"np": np}
    cells = [
        f"{code.splitlines()[0]}\n{textwrap.indent(chosen[name], '    ')}" if name in chosen else code
        for name, code in RIGHT.items()
    ]
    submission = mark(*cells, quick=ENDLESS in chosen.values())
    exec("\n".join(cells), namespace)
    for check, result in zip(deck.checks, submission.checks, strict=True):
        if not result.example:
            continue
        loaded = case_cache().load(check, deck.convention_choices()[0])
        binding, offered = loaded.binding, result.example.call

        def run(calls, binding=binding):
            replies = [pasted(binding.source(call), namespace) for call in calls]
            return [
                Raised(fault, call) if fault else binding.reply(call, value)
                for call, (value, fault) in zip(calls, replies, strict=True)
            ]

        if result.status == "timeout":  # The call may be from another check of the same function.
            assert pasted(offered, namespace)[1]
        else:
            cases = (case for case in loaded.cases if offered in "\n".join(map(binding.source, case.calls)))
            assert judge_cases([next(cases)], run)[0].miss, offered
