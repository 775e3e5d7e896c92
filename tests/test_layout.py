"""The tests' folders mirror those of the source."""

from shared import ROOT

PACKAGES = {"env": ROOT / "gscan_env", "agents": ROOT / "agents/gscan_agents"}


def test_each_test_stands_where_the_code_that_it_is_named_after_does():
    misplaced = []
    for name, package in PACKAGES.items():
        tests = ROOT / "tests" / name
        for file in tests.rglob("test_*.py"):
            source = package / file.parent.relative_to(tests)
            has_own_folder = (source / file.stem.removeprefix("test_") / "__init__.py").exists()
            if has_own_folder or not source.is_dir():
                misplaced.append(file.relative_to(ROOT).as_posix())
    assert not misplaced
