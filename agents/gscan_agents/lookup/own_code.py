"""Imports a user's own code, as it is now.

One process may open several of a user's projects, as when it compares two runs, and each may have
a module called `layers`. So only one `Code` is active at a time, and only its modules are in
`sys.modules`.
"""

import importlib
import importlib.util
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from gscan_env.records.code import code_digests, is_own, own_files
from gscan_env.records.stored import Stored
from gscan_env.records.upgrade import upgraded_code
from gscan_env.utils.errors import GscanError, brief, unknown
from gscan_env.utils.rng import hash64

_FILE_MODULE_PREFIX = "gscan_own_"
"""A file is imported under a name of its own, since it may share its name with a library."""
_PACKAGE_DEPTH = 3
"""How many of the folders above a file may be the package that it is imported from."""


class Source(Stored):
    """Where a class, an agent or a policy's factory is defined."""

    name: str
    file: str = ""
    """Empty for code in a notebook."""
    module: str = ""
    """Empty for code that is named by its file."""

    @property
    def title(self) -> str:
        """What run folders and reports call it. It is the same on any machine."""
        return f"{self.module or Path(self.file).name or '__main__'}:{self.name}"

    @property
    def root(self) -> Path:
        """The folder that it imports from, which lies above all of its module's packages."""
        file = Path(self.file).resolve()
        packages = self.module.count(".")
        if self.module and file.stem == "__init__":
            packages += 1
        return file.parents[packages]


def _file_of(module: Any) -> Path | None:
    # Asking a lazy module for an attribute could import it, so only its dictionary is read.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).resolve() if isinstance(file, str) else None


def _is_own_module(module: Any) -> bool:
    if file := _file_of(module):
        return is_own(file)
    folders = getattr(module, "__path__", None)  # a package without an __init__.py has only these
    return folders is not None and all(is_own(Path(folder)) for folder in folders)


def _put_first_on_path(folder: Path) -> None:
    """Let `import` look in a folder. A console script, unlike `python`, does not do so itself."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()


@dataclass(eq=False)
class Code:
    """A class, an agent or a factory, with the files that it was made from."""

    source: Source
    thing: Any = None
    files: dict[str, Path] = field(default_factory=dict)
    """Its file and the user's files that it imports. A notebook's code and ours have none."""
    digests: dict[str, str] = field(default_factory=dict)
    """A digest of each of those files, as they were when this was made."""
    was_passed: bool = False
    """Whether the object was passed in Python, and not imported here by its name."""
    _modules: dict[str, ModuleType] = field(default_factory=dict)
    _active: ClassVar["Code | None"] = None

    @property
    def is_own(self) -> bool:
        """Whether it is a user's or a plug-in's, and not part of this project."""
        return not self.source.module.startswith("gscan_agents.")

    @property
    def is_current(self) -> bool:
        """Whether its files still say what they said when it was made."""
        if not all(file.is_file() for file in self.files.values()):
            return False
        return code_digests(self.files) == self.digests

    def upgraded(self, stored: dict[str, str] | None) -> dict[str, str] | None:
        """Return stored digests of this code in the form that can be compared with `digests`."""
        return upgraded_code(stored, self.files, self.source.root) if self.files else stored

    def _namesakes(self) -> dict[str, ModuleType]:
        """Return the user's imported modules that have the name of one of its files or folders."""
        names = set()
        for file in self.files.values():
            names |= {file.stem, *file.parent.parts[-_PACKAGE_DEPTH:]}
        names.discard("__main__")
        return {
            name: module
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in names and _is_own_module(module)
        }

    def _remove_namesakes(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self._namesakes()}

    def activate(self) -> None:
        """Let `import` find its modules, even from within a method that runs much later."""
        if Code._active is self or not self.files:
            return
        if Code._active:
            Code._active._modules = Code._active._remove_namesakes()
        self._remove_namesakes()
        sys.modules.update(self._modules)
        _put_first_on_path(self.source.root)
        Code._active = self


_loaded: dict[str, Code] = {}
"""The code that this process has imported or been passed, by the `repr` of its source."""


def loaded(source: Source) -> Code | None:
    """Return the code from a source, if this process has it and its files have not changed."""
    code = _loaded.get(repr(source))
    return code if code and code.is_current else None


def forget_imports() -> None:
    """Have named code imported again at its next use, so that it also reads its files again."""
    for key, code in list(_loaded.items()):
        if not code.was_passed:
            del _loaded[key]


def names_code(name: str) -> bool:
    """Return whether a name has the form of `file.py:Name` or `module:Name`."""
    where, _, what = name.rpartition(":")
    return bool(where) and what.isidentifier()


def _file_of_module_named(name: str) -> Path:
    _put_first_on_path(Path.cwd())
    here = Path.cwd().joinpath(*name.split("."))
    for file in (here / "__init__.py", Path(f"{here}.py")):
        if file.is_file():
            return file
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        if spec and spec.has_location:
            return Path(str(spec.origin))
    raise GscanError(
        f"cannot import the agent: there is no module {brief(name)}. "
        "Give module:Name or file.py:Name"
    )


def _import_module(source: Source) -> ModuleType:
    if source.module:
        return importlib.import_module(source.module)
    name = f"{_FILE_MODULE_PREFIX}{hash64(source.file):016x}"
    spec: Any = importlib.util.spec_from_file_location(name, source.file)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_source(source: Source) -> Code:
    """Import code from its files. An error in the user's code passes through."""
    file = Path(source.file)
    if not file.is_file():
        raise GscanError(f"cannot import the agent: there is no file {file}")
    code = Code(source, files=own_files(file, source.root))
    code.activate()
    # Python's cached bytecode misses an edit that keeps a file's length within one second.
    for each in filter(is_own, code.files.values()):
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(each))).unlink()

    module = _import_module(source)
    if not hasattr(module, source.name):
        public = [name for name in vars(module) if not name.startswith("_")]
        raise GscanError(f"{source.title}: {unknown('name', source.name, public)}")
    code.thing = getattr(module, source.name)
    code.files = own_files(file, source.root)  # the import may have added to the search path
    code.digests = code_digests(code.files)
    _loaded[repr(source)] = code
    return code


def import_named(name: str) -> Code:
    """Return the code that `file.py:Name` or `module:Name` stands for."""
    where, _, what = name.rpartition(":")
    if where.lower().endswith(".py"):
        source = Source(name=what, file=str(Path(where).expanduser().resolve()))
    else:
        source = Source(name=what, file=str(_file_of_module_named(where).resolve()), module=where)
    # An object that was passed in Python may have been imported before its file was edited.
    code = loaded(source)
    return code if code and not code.was_passed else import_source(source)


def code_of(thing: Any) -> Code:
    """Return the code of a class or an agent that is passed in Python, or is an entry point."""
    # An `Agent` is an instance of our class, so its learner tells where it was defined.
    defined = thing if callable(thing) else thing.learner
    module = sys.modules.get(getattr(defined, "__module__", ""), ModuleType("__main__"))
    names = [name for name, value in vars(module).items() if value is thing]
    file = _file_of(module)
    goes_by_file = module.__name__.startswith(("__main__", _FILE_MODULE_PREFIX))
    source = Source(
        name=names[0] if names else getattr(thing, "__name__", "AGENT"),
        file=str(file or ""),
        module="" if goes_by_file else module.__name__,
    )
    known = _loaded.get(repr(source))
    if known and known.thing is thing:
        return known

    code = Code(source, thing, was_passed=True)
    if code.is_own and file and file.is_file():
        code.files = own_files(file, source.root)
        code.digests = code_digests(code.files)
        code._modules = code._namesakes()
    _loaded[repr(source)] = code
    return code


def error_text(error: BaseException) -> str:
    """Return an error's message, after its traceback if that passes through the user's code."""
    files = list(Code._active.files.values()) if Code._active else []
    frames = traceback.extract_tb(error.__traceback__)
    for i, frame in enumerate(frames):
        file = Path(frame.filename)
        if file in files and is_own(file):
            lines = "".join(traceback.format_list(frames[i:]))
            return f"Traceback (most recent call last):\n{lines}{type(error).__name__}: {error}"
    return f"error: {error}"
