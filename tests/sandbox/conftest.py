import pytest

from deltagrade.sandbox.fork_server import ForkServer


@pytest.fixture(scope="package")
def unguarded():
    """Where the same attempts succeed, which shows that they are real ones."""
    with ForkServer("none") as fork_server:
        yield fork_server
