from deltagrade.core.results import CheckResult, Hold, Submission
from deltagrade.grading.gradescope.results import as_results


def test_held_work_gets_nothing_that_gradescope_would_post_as_a_mark():
    submission = Submission("", "graded", 70, 100, [CheckResult("a", "f", "It adds.", "passed", 70, 70)])
    assert as_results(submission, "visible")["score"] == 70
    submission.holds = [Hold("module", "It imports the_notebooks_own_words.", "Ask for the file.")]
    results = as_results(submission, "visible")
    assert not {"score", "tests"} & results.keys()
    assert "This is not a mark" in results["output"]
    assert "own_words" not in results["output"]
