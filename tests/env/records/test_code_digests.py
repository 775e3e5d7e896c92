import ast
from pathlib import Path

import pytest

import gscan_env
from gscan_env.records.code import (
    class_digests,
    code_digests,
    is_own,
    own_files,
    source_digest,
    syntax_tree,
    text_digest,
)
from gscan_env.records.upgrade import upgraded_code

# Python's versions unparse, dump or parse several of these lines differently.
SOURCE = b'''
"""A docstring."""
import os.path as p
NAME = f"{p['name']}"

class A(B, key=1):
    async def f(self, a, /, *rest, b: int = 2, c, **more) -> None:
        for x, y in {**more, None: ...}.items():
            print(f"{x['k']!r:>{b}} {y:{b}.{c}f}{a=}" "!" f'{"q"}', b"\\0", u"\\U0001fae0", 1e400)
        match a:
            case [1, *_] | {"k": None}: return lambda: (yield)
        try: del a[1:2, ::3]
        except* (E, F) as e: pass
'''


def test_a_digest_is_the_same_under_every_python():
    assert source_digest(SOURCE) == "5a62549d0d137f76"


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        (b"A docstring", b"Another", False),
        (b"import os", b"# why\n\nimport   os", False),
        (b"'k'", b"'''k'''", False),
        (b"= 2", b"= 2.0", True),
        (b"= 2", b"= '2'", True),
        (b"key=1", b"key=True", True),
        (b'"!"', b'"?"', True),
        (b"!r:", b"!s:", True),
        (b"a, /,", b"a,", True),
        (b"1:2,", b":1:2,", True),
    ],
)
def test_only_what_the_code_says_counts(old, new, counts):
    assert old in SOURCE
    assert (source_digest(SOURCE.replace(old, new)) != source_digest(SOURCE)) == counts


@pytest.mark.parametrize("project", ["mine", "gscan_env", "gscan_agents"])
def test_imports_are_followed_whatever_the_project_is_called(tmp_path, project):
    root = tmp_path / project
    (root / "parts").mkdir(parents=True)
    (root / "main.py").write_text("import json, gscan_env\ndef f():\n    from parts import one")
    (root / "parts/one.py").write_text("from .two import X")
    (root / "parts/two.py").write_text("X = 1")
    (root / "unused.py").write_text("")
    assert list(own_files(root / "main.py", root)) == ["main.py", "parts/one.py", "parts/two.py"]
    assert not is_own(Path(gscan_env.__file__).resolve())


def test_digests_of_version_3_are_converted_only_for_unchanged_files(tmp_path):
    (file := tmp_path / "a.py").write_bytes(SOURCE)
    files = own_files(file, tmp_path)
    stored = {"a.py": text_digest(ast.unparse(syntax_tree(SOURCE)))}
    assert upgraded_code(stored, files, tmp_path) == code_digests(files) != stored
    file.write_bytes(SOURCE.replace(b"= 2", b"= 3"))
    assert upgraded_code(stored, files, tmp_path) == stored


def test_a_class_goes_by_the_source_of_its_methods():
    class One:
        def act(self):
            return 1

    class Same:
        def act(self):
            """It says the same."""
            return 1

    class Other:
        def act(self):
            return 2

    one, same, other = (class_digests("P", [cls]) for cls in (One, Same, Other))
    assert one == same != other
    assert class_digests("P", [gscan_env.Oracle]) == {}


def test_a_class_without_source_equals_only_itself():
    def define():
        names = {}
        exec("class P:\n    def act(self): return 1", names)
        return names["P"]

    first = define()
    assert class_digests("P", [first]) == class_digests("P", [first])
    assert class_digests("P", [first]) != class_digests("P", [define()])
