import gzip
import json
import os
from pathlib import Path

import pytest
from shared import SMALL_OWN_WORLD

import gscan_env
from gscan_agents.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["GSCAN_CACHE_DIR"] = str(shared / "cache")
    os.environ["GSCAN_STATE_DIR"] = str(base / "state")


@pytest.fixture(scope="session")
def reference():
    """The folder of files that the benchmark's authors and others made."""
    if "GSCAN_REFERENCE_DATA" not in os.environ:
        pytest.skip("GSCAN_REFERENCE_DATA does not name a folder of reference files")
    return Path(os.environ["GSCAN_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def reference_json(reference):
    def read(name):
        data = (reference / name).read_bytes()
        return json.loads(gzip.decompress(data) if name.endswith(".gz") else data)

    return read


@pytest.fixture(scope="session")
def data(_own_cache):
    return gscan_env.load()


@pytest.fixture(scope="session")
def own_data(_own_cache):
    """A dataset with own colours, shapes and verbs, and with walls."""
    return gscan_env.load(**SMALL_OWN_WORLD)


@pytest.fixture(scope="session")
def small_file(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "dataset.txt"
    gscan_env.write_dataset(data.sample(40), path)
    return path


@pytest.fixture
def document(small_file):
    return json.loads(small_file.read_text())


@pytest.fixture
def saved(tmp_path):
    """Writes a document, a text or bytes to a file, and returns its path."""

    def save(content, name="dataset.txt"):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def gscan(capsys):
    """Runs the command in this process. Returns its output, or with `fails`, its error."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert bool(ended.value.code) == fails, err
        return err if fails else out

    return run


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def tiny_run(small_file, tmp_path_factory):
    """A finished run on `small_file`. Copy it before you change it."""
    from gscan_agents import train

    folder = tmp_path_factory.mktemp("tiny") / "run"
    train("imitation", folder, data={"dataset": small_file}, steps=3, evaluations=1, width=16)
    return folder


@pytest.fixture
def jobs_in_this_process(monkeypatch):
    """A sweep's worker takes longer to start than these jobs take to run."""
    from gscan_agents.experiments.sweeps import runner

    monkeypatch.setattr(runner, "run_locally", lambda jobs, *_: ((job, job()) for job in jobs))
