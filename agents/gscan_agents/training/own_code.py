"""A user's own code: importing it by name, and remembering which of it they have trained from.

A run folder names its code, and it may come from a stranger. So opening one imports only what this
user has trained from, which is noted outside every run folder.
"""

import hashlib
import importlib
import importlib.util
import os
import sys
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import platformdirs

from gscan_env.support.errors import GscanError, brief, unknown
from gscan_env.support.files import atomic_write
from gscan_env.support.rng import hash64

_loaded: dict[tuple[str, str, str], Any] = {}
"""What this process has been given, by file, module and name."""
_files: set[str] = set()


@dataclass(frozen=True)
class Code:
    """Where a class, an agent or a factory is defined."""

    name: str
    file: str = ""
    module: str = ""
    """Empty for code that is named by its file."""
    sha256: str = ""

    @property
    def title(self) -> str:
        """What run folders and reports call it; the same on any machine."""
        return f"{self.module or Path(self.file).name or '__main__'}:{self.name}"

    @property
    def _key(self) -> tuple[str, str, str]:
        return self.file, self.module, self.name

    @property
    def _note(self) -> Path:
        chosen = os.environ.get("GSCAN_STATE_DIR")
        state = Path(chosen).expanduser() if chosen else platformdirs.user_state_path("gscan-env")
        return state / "trained-from" / f"{hash64(self.file, self.module):016x}"

    def trust(self) -> None:
        try:
            with atomic_write(self._note) as file:
                file.write(repr(self._key[:2]).encode())
        except OSError as error:
            warnings.warn(
                f"cannot note that you trained from {self.title} ({error}), so opening the run "
                "will take --code. Set GSCAN_STATE_DIR to a writable folder",
                stacklevel=2,
            )

    def reopen(self) -> "tuple[Any, Code] | None":
        """The thing and its code as it is now, or None if this user has not trained from it."""
        if not self.file or (self._key in _loaded and _digest(self.file) == self.sha256):
            return (_loaded[self._key], self) if self._key in _loaded else None
        trusted = self._note.is_file() and self._note.read_bytes() == repr(self._key[:2]).encode()
        if not (trusted and Path(self.file).is_file()):
            return None
        if not self.module:
            return import_named(f"{self.file}:{self.name}")
        depth = self.module.count(".") + (Path(self.file).stem == "__init__")
        return _member(_import_module(self.module, Path(self.file).parents[depth]), self)


def names_code(name: str) -> bool:
    """Whether a name has the form of `file.py:Name` or `module:Name`."""
    where, _, what = name.rpartition(":")
    return bool(where) and what.isidentifier()


def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if Path(file).is_file() else ""


def _search_in(folder: Path) -> None:
    """A console script, unlike `python`, does not look for modules beside the user's own."""
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _import_file(path: Path) -> ModuleType:
    """Under a name of its own, since two files, or a file and a package, may share theirs."""
    if not path.is_file():
        raise GscanError(f"cannot import the agent: there is no file {path}")
    _search_in(path.parent)
    _files.add(str(path))
    name = f"gscan_own_{hash64(path, _digest(str(path))):016x}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _import_module(name: str, folder: Path) -> ModuleType:
    _search_in(folder)
    missing = GscanError(
        f"cannot import the agent: there is no module {brief(name)}. "
        "Give module:Name or file.py:Name"
    )
    if not all(part.isidentifier() or "-" in part for part in name.split(".")):
        raise missing
    try:
        _files.add(getattr(importlib.util.find_spec(name), "origin", None) or "")
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise missing from None
        raise


def _member(module: ModuleType, code: Code) -> tuple[Any, Code]:
    file = str(Path(module.__file__).resolve()) if getattr(module, "__file__", None) else ""  # type: ignore[arg-type]
    code = Code(code.name, file, code.module, _digest(file))
    if not hasattr(module, code.name):
        own = [name for name in vars(module) if not name.startswith("_")]
        raise GscanError(f"{code.title}: {unknown('name', code.name, own)}")
    _loaded[code._key] = thing = getattr(module, code.name)
    return thing, code


def import_named(name: str) -> tuple[Any, Code]:
    """What `file.py:Name` or `module:Name` stands for. An error in that code passes through."""
    where, _, what = name.rpartition(":")
    if where.lower().endswith(".py"):
        return _member(_import_file(Path(where).expanduser().resolve()), Code(what))
    return _member(_import_module(where, Path.cwd()), Code(what, module=where))


def code_of(thing: Any, defined_with: Any) -> Code:
    """For a class or an agent passed in Python. It is sought in `defined_with`'s module."""
    module = sys.modules.get(getattr(defined_with, "__module__", ""), ModuleType("__main__"))
    names = (name for name, value in vars(module).items() if value is thing)
    name = next(names, getattr(thing, "__name__", "AGENT"))
    file = str(Path(module.__file__).resolve()) if getattr(module, "__file__", None) else ""  # type: ignore[arg-type]
    by_file = module.__name__.startswith(("__main__", "gscan_own_"))
    code = Code(name, file, "" if by_file else module.__name__, _digest(file))
    _loaded[code._key] = thing
    return code


def error_text(error: BaseException) -> str:
    """The message, after its traceback if that passes through the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [i for i, frame in enumerate(frames) if frame.filename in _files]
    if not own:
        return f"error: {error}"
    lines = traceback.format_list(frames[own[0] :])
    return f"Traceback (most recent call last):\n{''.join(lines)}{type(error).__name__}: {error}"
