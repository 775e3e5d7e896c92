import hashlib
import http.server
import threading
from functools import partial

import pytest

from gscan_env import load
from gscan_env.data.benchmark import benchmark_named
from gscan_env.loading import download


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
