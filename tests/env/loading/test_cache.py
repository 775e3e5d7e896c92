import mmap
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gscan_env import load
from gscan_env.loading import cache_file, spec


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GSCAN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_second_load_parses_nothing(cache, small_file, monkeypatch):
    first = load(small_file)
    monkeypatch.setattr(spec, "read_dataset", lambda path: pytest.fail("parsed again"))
    assert load(small_file) == first


DAMAGES = {
    "empty": lambda data: b"",
    "cut off": lambda data: data[: len(data) // 2],
    "a changed array": lambda data: data[:-5000] + b"\xff" + data[-4999:],
    "a changed length of the header": lambda data: bytes([data[0] ^ 1]) + data[1:],
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_cache_is_rebuilt(cache, small_file, damage):
    expected = load(small_file).fingerprint
    (path,) = cache.glob("*.gscan")
    whole = path.read_bytes()
    path.unlink()
    path.write_bytes(damage(whole))
    assert load(small_file).fingerprint == expected
    assert [each.read_bytes() for each in cache.glob("*.gscan")] == [whole]


def test_an_edit_that_keeps_size_and_time_is_noticed(cache, small_file, saved):
    path = saved(text := small_file.read_text())
    before, status = load(path), path.stat()
    path.write_text(text.replace('"walk,walk', '"stay,walk', 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert load(path) != before


def test_an_unwritable_cache_only_warns(cache, small_file):
    cache.write_text("a file stands in the folder's way")
    with pytest.warns(UserWarning, match="GSCAN_CACHE_DIR"):
        assert len(load(small_file)["train"]) == 40


def test_processes_that_start_together_agree(cache):
    code = "import gscan_env; print(gscan_env.load(grid_size=3).fingerprint)"
    started = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in "ab"]
    printed = {process.communicate()[0].decode().strip() for process in started}
    assert printed == {load(grid_size=3).fingerprint}


@pytest.fixture
def like_windows(monkeypatch):
    """A file can be neither replaced nor deleted while it is mapped."""
    mappings, held_elsewhere = [], set()

    def recording_mmap(descriptor, *arguments, **options):
        mapping = mmap.mmap(descriptor, *arguments, **options)
        mappings.append((os.fstat(descriptor).st_ino, mapping))
        return mapping

    def refuse_if_mapped(path):
        in_use = {inode for inode, mapping in mappings if not mapping.closed}
        if path.exists() and (path.stat().st_ino in in_use or path in held_elsewhere):
            raise PermissionError(13, "Access is denied", str(path))

    def replace(source, target):
        refuse_if_mapped(target)
        return real_replace(source, target)

    def unlink(path, **options):
        refuse_if_mapped(path)
        real_unlink(path, **options)

    real_replace, real_unlink = Path.replace, Path.unlink
    stand_in = SimpleNamespace(mmap=recording_mmap, ACCESS_READ=mmap.ACCESS_READ)
    monkeypatch.setattr(cache_file, "mmap", stand_in)
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(Path, "unlink", unlink)
    return SimpleNamespace(held_elsewhere=held_elsewhere)


@pytest.mark.filterwarnings("error")
def test_on_windows_an_edited_file_is_cached_while_its_old_data_is_in_use(
    cache, small_file, saved, like_windows
):
    path = saved(text := small_file.read_text())
    before = load(path)
    path.write_text(text.replace('"walk,walk', '"stay,walk', 1))
    after = load(path)

    assert after != before
    assert after.table.reopen is not None, "it maps a cache file"
    assert len(list(cache.glob("*.gscan"))) == 2


@pytest.mark.filterwarnings("error")
def test_on_windows_a_damaged_file_is_deleted_once_it_is_free(
    cache, small_file, tmp_path, monkeypatch, like_windows
):
    expected = load(small_file)
    (good,) = cache.glob("*.gscan")
    damaged = tmp_path / "other" / good.name
    damaged.parent.mkdir()
    damaged.write_bytes(good.read_bytes()[:-1])
    monkeypatch.setenv("GSCAN_CACHE_DIR", str(damaged.parent))

    like_windows.held_elsewhere.add(damaged)
    assert load(small_file) == expected
    assert damaged.exists()

    like_windows.held_elsewhere.clear()
    assert load(small_file) == expected
    assert not damaged.exists()
    assert len(list(damaged.parent.glob("*.gscan"))) == 1


def test_cached_data_opens_without_the_slow_imports(data):
    code = "import sys, gscan_env; gscan_env.load('compositional', k=5); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "pydantic", "pydantic_core", "rich", "filelock"}.intersection(imported)
