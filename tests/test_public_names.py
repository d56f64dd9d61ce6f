"""What `import deltagrade` offers."""

import deltagrade


def test_dir_shows_the_public_names_and_each_one_loads():
    assert dir(deltagrade) == deltagrade.__all__
    assert {"grade", "check", "InputError"} <= set(dir(deltagrade))
    assert all(callable(getattr(deltagrade, name)) for name in deltagrade.__all__)
