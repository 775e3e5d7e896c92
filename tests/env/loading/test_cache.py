import hashlib
import http.server
import os
import subprocess
import sys
import threading
from functools import partial

import pytest

from gscan_env import load
from gscan_env.data.benchmark import benchmark_named
from gscan_env.loading import download, spec
from gscan_env.utils.files import atomic_write


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GSCAN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_second_load_parses_nothing(cache, small_file, monkeypatch):
    first = load(small_file)
    monkeypatch.setattr(spec, "read_dataset", lambda path: pytest.fail("parsed again"))
    assert load(small_file) == first


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-5000] + b"\xff" + b[-4999:]]
)
def test_a_damaged_cache_is_rebuilt(cache, small_file, damage):
    expected = load(small_file).fingerprint
    (path,) = cache.glob("*.gscan")
    whole = path.read_bytes()
    path.unlink()
    path.write_bytes(damage(whole))
    assert load(small_file).fingerprint == expected
    assert path.read_bytes() == whole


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


def test_a_failed_write_leaves_the_old_file(saved):
    path = saved("old")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as file:
        file.write(bytes(1 // 0))
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


@pytest.fixture
def server(tmp_path):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.mark.parametrize(("which", "benchmark"), [("compositional", "gscan"), ("spatial",) * 2])
def test_download(server, tmp_path, gscan, monkeypatch, which, benchmark):
    files, small_file = benchmark_named(benchmark).official_files, tmp_path / "small.txt"
    gscan("generate", "--dataset", which, "--resampling", 1, "--limit", 20, "--out", small_file)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served, out = tmp_path / files[which].name, tmp_path / "out"
    command = "download", which, "--url", server, "--out", out
    assert "404" in gscan(*command, fails=True)
    gscan("generate", "--dataset", small_file, "--out", served)
    assert "official sha256" in gscan(*command, fails=True)
    assert not list(out.iterdir())

    known = download.OfficialFile("", served.name, hashlib.sha256(served.read_bytes()).hexdigest())
    monkeypatch.setitem(files, which, known)
    assert f"--dataset {out / served.name}" in gscan(*command)
    assert load(out / served.name) == load(small_file)
    served.unlink()
    assert "sha256 is right" in gscan(*command)
