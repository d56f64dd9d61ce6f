"""A mistake in assignment.toml or laws.py gets its key and the nearest valid choice."""

import re

import pytest

from deltagrade.assignment.drawing import draw_deck
from deltagrade.assignment.loading import load_assignment
from deltagrade.errors import InputError
from support.authoring import assignment, solved

RULE = 'rule = "adaline"\n'
ROLE = "\n[roles.delta_step]\nlaws = { and-first-epoch-trace = 1 }\n"
STEP = solved("delta_step(w, x, t, eta)", "return w")


def deck(folder, settings, **files):
    return draw_deck(load_assignment(assignment(folder, settings, STEP, **files)), public=False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (RULE + "sead = 3" + ROLE, "unknown key `sead`. Did you mean 'seed'?"),
        (RULE + 'seed = "x"' + ROLE, "`seed`"),
        (RULE + ROLE + "seed = 3", "`seed` has fallen under [roles.delta_step]"),
        (RULE + ROLE + "[conventions]\nforbidden = []", "`forbidden` has fallen under [conventions]"),
        ("rule = “adaline”" + ROLE, "'rule = “adaline”'. Retype its curly quotes"),
        (ROLE, "`roles` need a `rule`"),
        ('rule = "adeline"' + ROLE, "Did you mean 'adaline'?"),
        (RULE + ROLE.replace("delta_step", "deltastep"), "`roles.deltastep` is not a role"),
        (RULE + ROLE.replace("and-first-", "and_first_"), "Did you mean 'and-first-epoch-trace'?"),
        (RULE + ROLE.replace("delta_step", "train"), "belongs under `roles.delta_step`"),
        (
            RULE + ROLE.replace("= 1", "= -1"),
            "`roles.delta_step.laws.and-first-epoch-trace` must be a number",
        ),
        (RULE + ROLE.replace("= 1", "= nan"), "must be a number of points"),
        (RULE + ROLE.replace("= 1", "= 0"), "nothing would be marked"),
        (RULE + '[roles.train]\nlaws = ["a"]', "`roles.train.laws` must be a table"),
        (RULE + ROLE + 'call = "f(w, x"', "`roles.delta_step.call` is not Python"),
        (RULE + ROLE + 'call = "y = f(w)"', "must end with the expression"),
        (
            RULE + ROLE + 'call = "f(w, x, t, rate)"',
            "`rate`, which is not one of the role's arguments: w, x, t, eta",
        ),
        (RULE + ROLE + 'call = "f(w, x, t)"', "does not use `eta`"),
        (RULE + ROLE + 'call = "f(w, x, t, eta)"', "does not define `f`"),
        (RULE + ROLE + 'builds_on = ["delta_step"]', "goes round in a circle"),
        (RULE + 'conventions.ties = "any"' + ROLE, "Did you mean 'tie'?"),
        (RULE + 'conventions.bias = "seperate"' + ROLE, "Did you mean 'separate'?"),
        (RULE + "conventions.step = 2" + ROLE, "`conventions.step` must be a choice in quotes"),
        (RULE + 'conventions.bias = ["first", "separate"]' + ROLE, "cannot leave `separate` open"),
        (RULE + "limits.memory = 5" + ROLE, "Did you mean 'memory_mb'?"),
        (RULE + "limits.call_seconds = 0" + ROLE, "`limits.call_seconds` must be a positive"),
        (RULE + 'files = ["../x.csv"]' + ROLE, "outside the assignment's folder"),
        (RULE + 'files = ["x.csv"]' + ROLE, "not a file"),
        (RULE + 'files = ["master.ipynb"]' + ROLE, "give answers away"),
        (RULE + 'files = ["./assignment.toml"]' + ROLE, "give answers away"),
        (RULE + 'forbidden = ["np.linalg.lstqs"]' + ROLE, "Did you mean 'lstsq'?"),
        (RULE + 'forbidden = ["lstqs"]' + ROLE, "Did you mean 'lstsq'?"),
        (RULE + 'forbidden = ["np.exp"]' + ROLE, "cannot be seen"),
        (RULE + 'forbidden = ["for loops"]' + ROLE, "Use names as Python has them"),
        (
            RULE + 'questions = [{ id = "and-first-epoch-trace", prompt = "", points = 1 }]' + ROLE,
            "of its own",
        ),
        (RULE + 'questions = [{ id = "q", promt = "", points = 1 }]' + ROLE, "Did you mean 'prompt'?"),
    ],
)
def test_a_mistake_is_named(tmp_path, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        deck(tmp_path, settings)


def test_settings_as_people_type_them(tmp_path):
    settings = f'''\ufeff{RULE.replace("ada", "Ada")}forbidden = ["Scikit-Learn", "np.linalg.lstsq()"]
        conventions = {{ bias = "Last", tie = ["any"] }}{ROLE}call = """
            new = delta_step(w, x, t, eta)
            new
        """'''
    drawn = deck(tmp_path, settings.replace("\n", "\r\n"))
    assert drawn.forbidden == ["sklearn", "numpy.linalg.lstsq"]
    assert (drawn.conventions["bias"], drawn.conventions["tie"]) == (["last"], ["positive", "negative"])


OWN = """from deltagrade_spec import call, shipped_rule
from deltagrade_spec.strategies import samples
rule = shipped_rule("adaline").extended()
def judge(reply): return rule
@rule.law({role!r}, samples(), count=3)
def own(sample):
    return {body}
"""


@pytest.mark.parametrize(
    ("laws", "message"),
    [
        ("rule = 3", "must define `rule`"),
        ("rule = (", "SyntaxError"),
        ("from beside import nothing", "cannot import name 'nothing' from 'beside'"),
        (OWN.format(role="delta_stp", body="0"), "Did you mean 'delta_step'?"),
        (OWN.format(role="delta_step", body="sample.y"), "line 7, in own"),
        (OWN.format(role="delta_step", body="0.5"), "must return call(...).returns(...)"),
        (OWN.format(role="delta_step", body="call('delta_step', 1).returns(0)"), "takes w, x, t, eta"),
        (
            OWN.format(role="delta_step", body="call('delta_step', *sample, 1).satisfies(judge)"),
            "cannot use 'rule'",
        ),
    ],
)
def test_a_mistake_in_laws_py_is_the_instructors_to_fix(tmp_path, laws, message):
    with pytest.raises(InputError, match=re.escape(message)):
        deck(tmp_path, 'rule = "laws.py"\nroles.delta_step.laws.own = 1', laws_py=laws, beside_py="")
