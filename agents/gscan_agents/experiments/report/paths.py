"""The file paths in a report: those of its figures, and those that it must not give away."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, TypeVar

from gscan_env import Result
from gscan_env.records.stored import Document

AnyDocument = TypeVar("AnyDocument", bound=Document)


def relative_path(figure: Path, folder: Path) -> str:
    """Return the path from a folder to a figure, with forward slashes."""
    return Path(os.path.relpath(figure.resolve(), folder.resolve())).as_posix()


def _folders_in(value: Any) -> Iterator[str]:
    """Yield the folder of every absolute path in some JSON data."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _folders_in(item)
    elif isinstance(value, str):
        # The result may have been written on another system.
        for path in (PurePosixPath(value), PureWindowsPath(value)):
            if path.is_absolute() and path.parent.name:
                yield value.removesuffix(path.name)


def private_folders(results: Iterable[Result]) -> list[str]:
    """Return the folders on their author's machine that results name, the longest first."""
    records = [result.model_dump(mode="json", exclude={"splits"}) for result in results]
    return sorted(set(_folders_in(records)), key=len, reverse=True)


def without_folders(document: AnyDocument, folders: Sequence[str]) -> AnyDocument:
    """Return a copy without these folders in any of its texts, since a report gets shared."""
    text = json.dumps(document.to_json())
    for folder in folders:
        escaped = json.dumps(folder)[1:-1]
        text = text.replace(escaped, "")
    return document.model_validate(json.loads(text))
