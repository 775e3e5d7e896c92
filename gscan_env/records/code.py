"""Finds the files of a user's code, and takes digests of what they say.

A digest ignores comments, docstrings and layout, and is the same under every version of Python.
It only covers what can be seen by reading the code. `behaviour.py` covers the rest.
"""

import ast
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
import textwrap
import uuid
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_DIGEST_LENGTH = 16

_tokens_of_classes: WeakKeyDictionary[type, str] = WeakKeyDictionary()
"""A random token for each class whose source cannot be read."""


@cache
def _library_folders() -> list[Path]:
    """Return the folders of the standard library and of this project's two packages."""
    folders = [Path(sysconfig.get_path("stdlib"))]
    for package in ("gscan_env", "gscan_agents"):
        spec = importlib.util.find_spec(package)
        if spec is not None and spec.origin is not None:
            folders.append(Path(spec.origin).parent)
    return [folder.resolve() for folder in folders]


def is_own(path: Path) -> bool:
    """Return whether a resolved file or folder is the user's, and not part of a library."""
    if _INSTALL_FOLDERS.intersection(path.parts):
        return False
    return not any(path.is_relative_to(folder) for folder in _library_folders())


def text_digest(text: str) -> str:
    """Return a short hash of a text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@lru_cache(maxsize=256)
def syntax_tree(source: bytes) -> ast.AST:
    """Parse a file's content, and remove the docstrings."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        # Importing the file will report the mistake. Until then its bytes stand for it.
        return ast.Constant(source)
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        if isinstance(body, list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    return tree


def _f_string_parts(node: ast.JoinedStr) -> list[Any]:
    """Return an f-string's texts and fields in turn. Python 3.12 splits the texts differently."""
    parts: list[Any] = [""]
    for value in node.values:
        if isinstance(value, ast.Constant):
            parts[-1] += value.value
        else:
            parts += [value, ""]
    return parts


def _canonical(node: Any) -> str:
    """Write a syntax tree as text. `ast.dump` and `ast.unparse` change between versions."""
    if isinstance(node, ast.JoinedStr):
        return "f" + _canonical(_f_string_parts(node))
    if isinstance(node, ast.AST):
        fields = []
        for name, value in ast.iter_fields(node):
            # A new version of Python adds fields, which are empty in code that does not use them.
            # Python 3.15 marks an ordinary import with a 0 in the same way.
            is_unused = value is None or value == [] or (name, value) == ("is_lazy", 0)
            if not is_unused:
                fields.append(f"{name}={_canonical(value)}")
        return f"{type(node).__name__}({','.join(sorted(fields))})"
    if isinstance(node, list):
        return f"[{','.join(map(_canonical, node))}]"
    return ascii(node)


def _module_file(parts: list[str], folders: list[Path]) -> Path | None:
    """Return the file of the module with a dotted name, from the first folder that has it."""
    for folder in folders:
        place = folder.joinpath(*parts)
        for file in (place / "__init__.py", Path(f"{place}.py")):
            if file.is_file():
                return file.resolve()
    return None


def _imported_files(file: Path, search_path: list[Path]) -> Iterator[Path]:
    """Yield the files that the import statements of a file refer to, even inside functions."""
    for node in ast.walk(syntax_tree(file.read_bytes())):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, folders = [], search_path
        if isinstance(node, ast.ImportFrom):
            if node.module:
                package = node.module.split(".")
            if node.level:
                folders = [file.parents[node.level - 1]]
        for alias in node.names:
            # Importing a.b.c also runs a and a.b.
            parts = [*package, *alias.name.split(".")]
            for end in range(1, len(parts) + 1):
                found = _module_file(parts[:end], folders)
                if found is not None:
                    yield found


def own_files(file: Path, root: Path) -> dict[str, Path]:
    """Return a file and all of the user's files that it imports, directly or not.

    Each is listed under its path from `root`, which is the folder that the file imports from.
    """
    root = root.resolve()
    search_path = [root, *filter(is_own, (Path(entry).resolve() for entry in sys.path))]
    files = [file.resolve()]
    for each in files:  # the list grows while it is read
        for imported in _imported_files(each, search_path):
            if is_own(imported) and imported not in files:
                files.append(imported)

    named = {}
    for each in sorted(files):
        base = root if each.is_relative_to(root) else each.parents[1]
        named[each.relative_to(base).as_posix()] = each
    return named


@lru_cache(maxsize=256)
def source_digest(source: bytes) -> str:
    """Return a digest of what some Python source says."""
    return text_digest(_canonical(syntax_tree(source)))


def code_digests(files: Mapping[str, Path]) -> dict[str, str]:
    """Return a digest of each file, under the same names."""
    return {name: source_digest(file.read_bytes()) for name, file in files.items()}


def _method_digests(cls: type) -> Iterator[str]:
    """Yield a digest of each method that the user wrote in a class."""
    for member in vars(cls).values():
        method = inspect.unwrap(member) if inspect.isfunction(member) else None
        if not inspect.isfunction(method):
            continue
        file = method.__code__.co_filename
        is_generated = file == "<string>" and method.__name__.startswith("__")  # by a dataclass
        if is_generated or file.startswith("<frozen") or not is_own(Path(file).resolve()):
            continue
        try:
            yield source_digest(textwrap.dedent(inspect.getsource(method)).encode())
        except OSError:
            # Without its source, as at Python's prompt, a class only counts as equal to itself.
            yield _tokens_of_classes.setdefault(cls, uuid.uuid4().hex)


def class_digests(name: str, classes: Iterable[type], description: str = "") -> dict[str, str]:
    """Return one digest, under `name`, of the user's methods in some classes and in their bases.

    This is for objects that are passed in Python, whose file may hold a whole script. Any
    `description` goes into the digest too. The result is empty if the user wrote none of them.
    """
    with_bases = {base for cls in classes for base in cls.__mro__}
    digests = sorted(digest for cls in with_bases for digest in _method_digests(cls))
    if not digests:
        return {}
    return {name: text_digest("".join(digests) + description)}
