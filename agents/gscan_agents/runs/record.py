"""The record of a run that is asked for, before any work is done on it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gscan_agents.api.config import BUDGET, Config
from gscan_agents.lookup.kinds import Kind
from gscan_agents.runs.folder import Run, open_run
from gscan_agents.runs.kept_data import loaded_as
from gscan_env import Dataset, GscanError, Task
from gscan_env.loading.spec import DataSpec
from gscan_env.records.differences import EARLIER_BUDGETS, OF_A_SEED, TRAINING, digest_of
from gscan_env.utils.files import file_digest
from gscan_env.utils.validation import defaults_of, plain

OF_PROGRESS = (TRAINING, EARLIER_BUDGETS)
"""The facts that tell how far a run has got, and not what it was asked to be."""
MAY_GROW = (*OF_PROGRESS, *(f"setting {name}" for name in BUDGET))


def files_named(settings: Mapping[str, Any]) -> dict[str, Path]:
    """The settings that name a file."""
    texts = {k: os.path.expanduser(v) for k, v in settings.items() if isinstance(v, str)}  # noqa: PTH111
    return {name: Path(text) for name, text in texts.items() if os.path.isfile(text)}  # noqa: PTH113


def contents_of(settings: Mapping[str, Any]) -> dict[str, str | None]:
    return {name: file_digest(file) for name, file in files_named(settings).items()}


def _method_of(run: Run) -> str:
    """Equal for runs that differ in their seeds alone."""
    facts = run.facts().items()
    return digest_of({k: f.value for k, f in facts if k not in OF_A_SEED and not f.default})


def new_run(
    folder: Path, kind: Kind, recipe: str, data: Dataset | Mapping[str, Any], config: Config
) -> tuple[Run, Dataset]:
    dataset = data if isinstance(data, Dataset) else DataSpec.of(data).load()
    settings = plain("the settings", asdict(config))
    kind.check_benchmark(dataset.benchmark.name)
    sources: dict[str, Run] = {}
    contents, names = contents_of(settings), config.source_runs()
    for name in names:
        with suppress(GscanError):  # a sweep checks a run whose source is yet to be trained
            sources[name] = open_run(name)
    for setting, value in settings.items():
        if value in names:
            contents[setting] = _method_of(sources[value]) if value in sources else None
    run = Run.of(
        dataset,
        derived=dataset is data and dataset != loaded_as(dataset.source),
        folder=folder,
        given=kind,
        kind=kind.name,
        recipe=recipe,
        code=kind.digests,
        source=kind.code.source if kind.code and ":" in kind.name else None,
        settings=settings,
        at_default=[
            name for name, usual in defaults_of(config).items() if getattr(config, name) == usual
        ],
        contents=contents,
        builds_on=[each for source in sources.values() for each in source.trained_on],
        source_weights=[str(s.weights) for s in sources.values()] if sources or not names else None,
        task=Task.of(dataset),
        words_in_use=sorted(dataset.table.commands.words_in_use),
    )
    return run, dataset
