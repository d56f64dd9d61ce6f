"""A failure comes with a small call that reproduces it."""

import numpy as np
import pytest

from deltagrade.demo.sample_class import students
from support.marking import deck_of, mark, solution


def test_at_least_500_cases_are_judged_for_adaline():
    assert sum(check.cases for check in mark(solution()).checks) >= 500


@pytest.mark.parametrize("student", [each for each in students(33) if each.wrong], ids=lambda each: each.id)
def test_the_example_is_small_and_gives_what_it_says_when_pasted(student):
    answers = [student.solve(cell) for cell in deck_of("adaline").handout if "YOUR CODE HERE" in cell]
    submission = mark(*answers)
    first = next(check for check in submission.checks if check.example)
    assert first.function == student.wrong
    assert sum(np.size(value) for value in first.example.arguments.values()) <= 12
    if first.example.got is not None:
        namespace = {"np": np}
        exec("\n".join(answers), namespace)
        assert np.ravel(eval(first.example.call, namespace)) == pytest.approx(np.ravel(first.example.got))
        assert first.example.got != first.example.due
