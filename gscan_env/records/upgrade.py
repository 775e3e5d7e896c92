"""Migrates stored data: a file of an earlier release becomes a value of the present one here.

No other code looks at a version. What a file never recorded becomes None, which means unknown.
"""

import ast
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gscan_env.records.code import code_digests, syntax_tree, text_digest
from gscan_env.records.differences import digest_of
from gscan_env.records.upgrade_episodes import name_the_episodes
from gscan_env.records.upgrade_to_3 import Saved, result_to_3, run_to_3

_NEUTRAL_SETTINGS_OF_LLM = ["key_variable", "workers", "retries", "timeout", "replies"]


def _comparison_to_2(saved: Saved) -> Saved:
    """Remove the folders from the name of the data."""
    return saved | {"data": re.sub(r"^[^,]*[/\\]", "", saved["data"])}


def _run_to_4(saved: Saved) -> Saved:
    """Forget the digest of a class from a notebook, which was taken of its bytecode."""
    source = saved.get("source")
    if source and not source.get("file"):
        return saved | {"code": None}
    return saved


def _result_to_4(saved: Saved) -> Saved:
    """Add the scores of obedience as unknown, and say what identifies a language model."""
    unknown = {"obeyed": None, "command_reward": None}
    splits = {}
    for name, scores in saved["splits"].items():
        breakdowns = {
            attribute: {value: unknown | part for value, part in parts.items()}
            for attribute, parts in scores["breakdowns"].items()
        }
        splits[name] = unknown | scores | {"breakdowns": breakdowns}
    result = saved | {"splits": splits}

    if "language_model" in saved:
        result["neutral_settings"] = _NEUTRAL_SETTINGS_OF_LLM
        # Two results that agree in every prompt, token count and score had the same replies.
        result["answers_id"] = digest_of([saved["language_model"], saved["splits"]])
        served_by = saved["language_model"].get("served_by")
        if served_by:
            result["identity"] = {"served model": sorted(served_by)}
    return result


_MIGRATIONS: dict[str, dict[int, Callable[[Saved], Saved]]] = {
    "gscan-env run": {3: run_to_3, 4: _run_to_4},
    "gscan-env result": {3: result_to_3, 4: _result_to_4},
    "gscan-env comparison": {2: _comparison_to_2},
}
"""For each format and version, in order, the step that an older file takes to reach it."""


_CHECKPOINT_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {
    4: name_the_episodes
}
"""The same for the tensors of a checkpoint, by the version of its run folder."""


def upgraded(saved: Saved) -> Saved:
    """Return a stored document as the present release would have written it."""
    stored_version = saved["version"]
    for version, migrate in _MIGRATIONS[saved["format"]].items():
        if stored_version < version:
            saved = migrate(saved)
    return saved


def upgraded_checkpoint(tensors: dict[str, Any], metadata: Mapping[str, str]) -> dict[str, Any]:
    """Return the tensors of a stored checkpoint as the present release would have written them.

    Their names start with "model/", "best/" or "learner/".
    """
    # Checkpoints state their version from version 4 on.
    stored_version = int(metadata.get("version", 3))
    for version, migrate in _CHECKPOINT_MIGRATIONS.items():
        if stored_version < version:
            tensors = migrate(tensors)
    return tensors


def upgraded_code(
    stored: dict[str, str] | None, files: Mapping[str, Path], root: Path
) -> dict[str, str] | None:
    """Return the present digests of a user's code, if `stored` are its digests of version 3.

    Otherwise return `stored`. Version 3 hashed the text of `ast.unparse`, so its digests can only
    be converted once the files are at hand: `files`, which are imported from `root`.
    """
    if not stored or not files:
        return stored
    # Version 3 also listed files that are imported without an import statement.
    candidates = {name: root / name for name in stored} | dict(files)
    in_version_3 = {
        text_digest(ast.unparse(syntax_tree(file.read_bytes())))
        for file in candidates.values()
        if file.is_file()
    }
    return code_digests(files) if in_version_3.issuperset(stored.values()) else stored
