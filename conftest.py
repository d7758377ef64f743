import pytest


@pytest.fixture(autouse=True)
def _examples_are_a_users(doctest_namespace):
    """A function that a docstring defines would otherwise pass for the package's own, which is never rewritten."""
    doctest_namespace["__name__"] = "example"
