"""Makes the record of a run that is asked for, before any work is done on it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gscan_agents.api.config import BUDGET, Config
from gscan_agents.lookup.kinds import Kind
from gscan_agents.runs.folder import Run, open_run
from gscan_agents.runs.kept_data import load_if_possible
from gscan_env import Dataset, GscanError, Task
from gscan_env.loading.spec import DataSpec
from gscan_env.records.differences import (
    EARLIER_BUDGETS,
    OF_A_SEED,
    TRAINING,
    digest_of,
    setting_name,
)
from gscan_env.utils.files import file_digest
from gscan_env.utils.validation import as_json_value, defaults_of

OF_PROGRESS = (TRAINING, EARLIER_BUDGETS)
"""The facts that tell how far a run has got, and not what it was asked to be."""
MAY_GROW = (*OF_PROGRESS, *map(setting_name, BUDGET))
"""The facts that may differ when a run is resumed."""


def files_named(settings: Mapping[str, Any]) -> dict[str, Path]:
    """Return the settings whose values are the paths of files."""
    files = {}
    for name, value in settings.items():
        # Unlike Path's methods, these two take any text, such as a long prompt, without an error.
        if isinstance(value, str) and os.path.isfile(path := os.path.expanduser(value)):  # noqa: PTH111, PTH113
            files[name] = Path(path)
    return files


def contents_of(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """Return a digest of each file that a setting names."""
    return {name: file_digest(file) for name, file in files_named(settings).items()}


def _digest_without_seed(run: Run) -> str:
    """Return a digest that is equal for runs that differ in their seeds alone."""
    facts = run.facts().items()
    return digest_of(
        {k: fact.value for k, fact in facts if k not in OF_A_SEED and not fact.default}
    )


def _fields_of_sources(config: Config, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that describe the files and the other runs that a run's settings name."""
    names = config.source_runs()
    sources: dict[str, Run] = {}
    for name in names:
        with suppress(GscanError):  # a sweep checks a run whose source is yet to be trained
            sources[name] = open_run(name)

    contents = contents_of(settings)
    for setting, value in settings.items():
        if value in names:
            contents[setting] = _digest_without_seed(sources[value]) if value in sources else None
    are_unknown = bool(names) and not sources
    return {
        "contents": contents,
        "builds_on": [each for source in sources.values() for each in source.trained_on],
        "source_weights": None if are_unknown else [str(run.weights) for run in sources.values()],
    }


def new_run(
    folder: Path, kind: Kind, recipe: str, data: Dataset | Mapping[str, Any], config: Config
) -> tuple[Run, Dataset]:
    """Return the record of an untrained run, and its dataset. Nothing is written.

    `data` is a dataset, or the arguments of `load`.
    """
    if isinstance(data, Dataset):
        dataset, derived = data, data != load_if_possible(data.source)
    else:
        dataset, derived = DataSpec.of(data).load(), False
    kind.check_benchmark(dataset.benchmark.name, dataset.benchmark.own_world)
    settings = as_json_value("the settings", asdict(config))
    defaults = defaults_of(config)
    # A plug-in has code, but it is found again by its registered name.
    source = kind.code.source if kind.code and ":" in kind.name else None
    run = Run.of(
        dataset,
        derived=derived,
        folder=folder,
        given=kind,
        kind=kind.name,
        recipe=recipe,
        code=kind.digests,
        source=source,
        settings=settings,
        at_default=[name for name in defaults if getattr(config, name) == defaults[name]],
        task=Task.of(dataset),
        words_in_use=sorted(dataset.table.commands.words_in_use),
        **_fields_of_sources(config, settings),
    )
    return run, dataset
