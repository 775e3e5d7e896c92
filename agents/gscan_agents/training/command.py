"""Writes down the `gscan train` command that repeats a run."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gscan_agents.api.config import BUDGET
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, with_budget
from gscan_agents.runs.folder import Run
from gscan_agents.training.flags import command_line, data_flags, setting_flags
from gscan_env import Dataset
from gscan_env.loading.spec import DataSpec
from gscan_env.utils.validation import defaults_of


def _unusual_settings(run: Run) -> dict[str, Any]:
    """Return the settings that the run's recipe alone would not give."""
    defaults = defaults_of(run.config)
    required = {name: value for name, value in run.settings.items() if name not in defaults}
    usual = asdict(run.trainable.config(run.recipe, required))
    return {k: value for k, value in run.settings.items() if value != usual[k] or k in required}


def command_of(run: Run) -> str:
    """Return the command that repeats a run, even if it was started from Python."""
    settings = {name: run.settings[name] for name in ("seed", *BUDGET)} | _unusual_settings(run)
    words = ["gscan", "train", run.kind, "--out", run.folder.name, "--recipe", run.recipe]
    command = command_line([*words, *data_flags(run.data), *setting_flags(settings)])
    if run.derived:
        command += "  # on data that was derived from this in Python"
    return command


def options_left_unsaid(
    run: Run, recipe: str | None, data: Dataset | Mapping[str, Any], settings: Mapping[str, Any]
) -> str:
    """Return the options that a resumed run keeps, although the present call does not give them."""
    words = []
    if recipe is None and run.recipe != DEFAULT_RECIPE:
        words += ["--recipe", run.recipe]
    usual = DataSpec.of({}).source
    given = data.source if isinstance(data, Dataset) else data
    words += data_flags({k: v for k, v in run.data.items() if k not in given and v != usual.get(k)})
    given = with_budget(settings)
    words += setting_flags({k: v for k, v in _unusual_settings(run).items() if k not in given})
    return command_line(words)
