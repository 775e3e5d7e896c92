"""Which files are a user's code, and what they say, apart from comments and layout."""

import ast
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType

_PACKAGES = {"site-packages", "dist-packages", "gscan_env", "gscan_agents"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


def is_own(path: Path) -> bool:
    """Whether a file or a folder is the user's, and no library's."""
    return _PACKAGES.isdisjoint(path.parts) and not path.is_relative_to(_STANDARD_LIBRARY)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@lru_cache(maxsize=256)
def _parsed(source: bytes) -> ast.AST:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # importing it will say where
        return ast.Constant(source)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    return tree


def _imported(file: Path, folders: list[Path]) -> Iterator[Path]:
    """The files that its import statements can mean, wherever in it they stand."""
    for node in ast.walk(_parsed(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            for alias in node.names:
                parts = f"{start}.{alias.name}".strip(".").split(".")
                for end in range(1, len(parts) + 1):
                    bases = [file.parents[level - 1]] if level else folders
                    places = [base.joinpath(*parts[:end]) for base in bases]
                    files = (f for p in places for f in (p / "__init__.py", Path(f"{p}.py")))
                    yield from [f.resolve() for f in files if f.is_file()][:1]


def own_files(first: Iterable[Path], root: Path) -> list[Path]:
    """Some files, and all of the user's that they import from `root` or from the search path."""
    found = list(dict.fromkeys(file.resolve() for file in first))
    folders = [root, *filter(is_own, (Path(entry).resolve() for entry in sys.path))]
    for file in found:
        found += {f for f in _imported(file, folders) if is_own(f)}.difference(found)
    return found


def code_digests(files: Iterable[Path], root: Path) -> dict[str, str]:
    """By each file's path from `root`."""

    root, digests = root.resolve(), {}
    for file in sorted(files):
        name = file.relative_to(root if file.is_relative_to(root) else file.parents[1]).as_posix()
        digests[name] = _digest(ast.unparse(_parsed(file.read_bytes())))
    return digests


def _compiled(code: CodeType) -> str:
    values = (_compiled(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    constants = [sorted(map(repr, c)) if isinstance(c, frozenset) else c for c in values]
    return repr((code.co_code, code.co_names, constants))


def class_digests(kind: type, also: str = "") -> dict[str, str]:
    """For a class whose file is unknown or holds a whole script: what its own methods do."""
    members = (member for each in kind.__mro__ for member in vars(each).values())
    methods = map(inspect.unwrap, filter(inspect.isfunction, members))
    texts = [_compiled(m.__code__) for m in methods if is_own(Path(m.__code__.co_filename))]
    return {kind.__name__: _digest("".join(texts) + also)} if texts else {}
