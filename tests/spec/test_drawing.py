"""How a law's cases are drawn beside those that students can read."""

import numpy as np
import pytest
from hypothesis import strategies as st

from deltagrade_spec import Miss, Model, Rule, call
from deltagrade_spec.laws import call_key
from deltagrade_spec.strategies import decimals, near


def law_of(strategy, **options):
    @Rule("doubling", Model).law("double", strategy, **options)
    def doubles(x):
        return call("double", x).returns(2 * x)

    return doubles


def keys(law, seed, published=()):
    return {call_key(case.calls[0]) for case in law.draw({}, seed, published)[1]}


def test_no_published_call_is_drawn_even_among_few_values():
    law = law_of(decimals(1, 0.1, 3.0), count=15)
    public = keys(law, 0)
    hidden = keys(law, 1, public)
    assert (len(public), len(hidden), public & hidden) == (15, 15, set())


def test_an_example_that_is_a_value_is_in_both_decks():
    law = law_of(decimals(3), examples=[np.array([7.0])], count=5)
    public = keys(law, 0)
    assert public & keys(law, 1, public) == {call_key(call("double", np.array([7.0])))}


def test_an_example_that_is_a_strategy_gives_each_seed_its_own_case():
    law = law_of(None, examples=[near([900, -900], 50, 1)])
    drawn = [law.draw({}, seed)[1] for seed in range(6)]
    assert all(np.abs(case.calls[0].args[0]).min() >= 850 for (case,) in drawn)
    assert len({call_key(case.calls[0]) for (case,) in drawn}) == 6


def test_verifying_tries_an_example_that_is_a_strategy():
    law = law_of(decimals(2), examples=[near([900])])
    with pytest.raises(Miss):
        law.verify(lambda calls: [np.minimum(2 * each.args[0], 100) for each in calls], conventions={})


def test_a_strategy_with_too_few_values_still_fills_the_hidden_deck():
    law = law_of(decimals(1, 1.0, 1.0))
    public = keys(law, 0)
    assert len(public) == 3
    assert keys(law, 1, public) == public


def test_an_edge_among_plain_values_stays_in_the_hidden_deck():
    law = law_of(st.integers(0, 10**6), count=10)
    assert call_key(call("double", 0)) in keys(law, 1, keys(law, 0))
