from dataclasses import fields

import pytest

from gscan_env import GscanError, load
from gscan_env.loading import options
from gscan_env.loading.options import DataOptions

VALUES = [None, -1, 0, 1, 3, 64, 65, 200, 201, 10_001, 2**70, 1.0, 0.5, True, False, "5", "length"]


def outcome(given):
    try:
        return repr(DataOptions.of(given))
    except GscanError as error:
        return str(error)


@pytest.mark.parametrize("name", [option.name for option in fields(DataOptions)] + ["mistyped"])
def test_skipping_the_validator_changes_no_outcome(name, monkeypatch):
    quick = [outcome({name: value}) for value in VALUES]
    monkeypatch.setattr(options, "_needs_no_validator", lambda option, value: False)
    assert quick == [outcome({name: value}) for value in VALUES]


def test_the_help_of_load_lists_every_option():
    arguments = load.__doc__.partition("Args:")[2].partition("Returns:")[0]
    names = [line.split(":")[0].strip() for line in arguments.strip().splitlines()]
    assert names == [option.name for option in fields(DataOptions)]
