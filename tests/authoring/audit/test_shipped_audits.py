import pytest

from deltagrade.assignment.loading import shipped_folder, shipped_names
from deltagrade.authoring.audit.auditing import audit_assignment
from deltagrade.authoring.audit.report import as_text


# The guide's test audits the logistic example.
@pytest.mark.parametrize("name", [*shipped_names(), "examples/adaline-class", "examples/fausett"])
def test_it_passes_the_audit(name):
    report = audit_assignment(shipped_folder() / name)
    assert report.passed, as_text(report)
    assert report.notes == []
    assert report.mutants - len(report.survivors) > 30
