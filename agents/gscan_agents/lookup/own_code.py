"""Imports a user's own code, as it is now and apart from any other that has its modules' names."""

import importlib
import importlib.util
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from gscan_env.records.code import class_digests, code_digests, is_own, own_files
from gscan_env.records.stored import Stored
from gscan_env.utils.errors import GscanError, brief, unknown
from gscan_env.utils.rng import hash64

_loaded: dict[str, "Code"] = {}
"""What this process has been given, by the text of its source."""


class Source(Stored):
    """Where a class, an agent or a factory is defined."""

    name: str
    file: str = ""
    module: str = ""
    """Empty for code that is named by its file."""

    @property
    def title(self) -> str:
        """What run folders and reports call it; the same on any machine."""
        return f"{self.module or Path(self.file).name or '__main__'}:{self.name}"

    @property
    def root(self) -> Path:
        """The folder from which it imports."""
        file = Path(self.file).resolve()
        return file.parents[
            self.module.count(".") + (bool(self.module) and file.stem == "__init__")
        ]


def _file_of(module: Any) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).resolve() if isinstance(file, str) else None


@dataclass(eq=False)
class Code:
    """Something of the user's, with the files that it was made from and a digest of each."""

    source: Source
    files: list[Path]
    thing: Any = None
    digests: dict[str, str] = field(default_factory=dict)
    _modules: dict[str, ModuleType] = field(default_factory=dict)
    _active: ClassVar["Code | None"] = None

    def _take_modules(self) -> dict[str, ModuleType]:
        """Remove its modules from `sys.modules`, with any others of the user's so named."""
        names = {part for file in self.files for part in (file.stem, *file.parts[-4:-1])}
        taken = {}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in names - {"__main__"}:
                places = [_file_of(module) or Path(p) for p in getattr(module, "__path__", ["/"])]
                if all(is_own(place) and place.parent != place for place in places):
                    taken[name] = sys.modules.pop(name)
        return taken

    def activate(self) -> None:
        """Let `import` find its modules, even from within a method that runs much later."""
        if Code._active is not self and self.files:
            if Code._active:
                Code._active._modules = Code._active._take_modules()
            self._take_modules()
            sys.modules.update(self._modules)
            _search_in(self.source.root)
            Code._active = self

    @property
    def is_current(self) -> bool:
        """Whether its files still say what they said when it was imported."""
        there = all(file.is_file() for file in self.files)
        return not self.files or (
            there and code_digests(self.files, self.source.root) == self.digests
        )


def names_code(name: str) -> bool:
    """Whether a name has the form of `file.py:Name` or `module:Name`."""
    where, _, what = name.rpartition(":")
    return bool(where) and what.isidentifier()


def _search_in(folder: Path) -> None:
    """A console script, unlike `python`, does not look for modules beside the user's own."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()


def _module_file(name: str) -> Path:
    _search_in(Path.cwd())
    here = Path.cwd().joinpath(*name.split("."))
    for file in (here / "__init__.py", Path(f"{here}.py")):
        if file.is_file():
            return file
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(name)) and spec.has_location:
            return Path(str(spec.origin))
    raise GscanError(
        f"cannot import the agent: there is no module {brief(name)}. "
        "Give module:Name or file.py:Name"
    )


def _import(source: Source) -> ModuleType:
    if source.module:
        return importlib.import_module(source.module)
    # Under a name of its own, since a file may share its name with a library.
    name = f"gscan_own_{hash64(source.file):016x}"
    spec: Any = importlib.util.spec_from_file_location(name, source.file)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def loaded(source: Source) -> Code | None:
    """The code, if this process has it as it is now."""
    code = _loaded.get(repr(source))
    return code if code and code.is_current else None


def import_source(source: Source) -> Code:
    """An error in the user's code passes through."""
    if code := loaded(source):
        return code
    file, root = Path(source.file), source.root
    if not file.is_file():
        raise GscanError(f"cannot import the agent: there is no file {file}")
    (code := Code(source, own_files([file], root))).activate()
    for each in filter(is_own, code.files):
        with suppress(OSError):  # bytecode misses an edit of equal length within one second
            Path(importlib.util.cache_from_source(str(each))).unlink()
    before, module = set(sys.modules), _import(source)
    if not hasattr(module, source.name):
        own = [name for name in vars(module) if not name.startswith("_")]
        raise GscanError(f"{source.title}: {unknown('name', source.name, own)}")
    new = filter(None, (_file_of(sys.modules[name]) for name in set(sys.modules) - before))
    code.files = own_files(
        [file, *(f for f in new if is_own(f) and f.suffix == ".py" and f.is_file())], root
    )
    code.thing, code.digests = getattr(module, source.name), code_digests(code.files, root)
    _loaded[repr(source)] = code
    return code


def import_named(name: str) -> Code:
    """What `file.py:Name` or `module:Name` stands for."""
    where, _, what = name.rpartition(":")
    by_file = where.lower().endswith(".py")
    file = Path(where).expanduser() if by_file else _module_file(where)
    return import_source(
        Source(name=what, file=str(file.resolve()), module="" if by_file else where)
    )


def code_of(thing: Any) -> Code:
    """For a class or an agent that is passed in Python, or named by an entry point."""
    parts = [getattr(thing, name) for name in ("model", "learner") if not callable(thing)] or [
        thing
    ]
    module = sys.modules.get(getattr(parts[-1], "__module__", ""), ModuleType("__main__"))
    names = (name for name, value in vars(module).items() if value is thing)
    name, file = next(names, getattr(thing, "__name__", "AGENT")), _file_of(module)
    by_file = module.__name__.startswith(("__main__", "gscan_own_"))
    source = Source(name=name, file=str(file or ""), module="" if by_file else module.__name__)
    if (known := _loaded.get(repr(source))) and known.thing is thing:
        return known
    if module.__name__.startswith("gscan_agents."):
        code = Code(source, [], thing)
    elif file and file.is_file():
        files = own_files([file], source.root)
        code = Code(source, files, thing, code_digests(files, source.root))
        sys.modules.update(modules := code._take_modules())
        code._modules = modules
    else:  # in a notebook
        classes = (part for part in parts if isinstance(part, type))
        code = Code(source, [], thing, {k: v for c in classes for k, v in class_digests(c).items()})
    _loaded[repr(source)] = code
    return code


def error_text(error: BaseException) -> str:
    """The message, after its traceback if that passes through the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    for i, file in enumerate(Path(frame.filename) for frame in frames):
        if Code._active and file in Code._active.files and is_own(file):
            lines = "".join(traceback.format_list(frames[i:]))
            return f"Traceback (most recent call last):\n{lines}{type(error).__name__}: {error}"
    return f"error: {error}"
