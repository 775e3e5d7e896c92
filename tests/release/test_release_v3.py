"""What release c87692a stored still opens, and its seeds give the same. Never edit its record.

It wrote version 3 of the run folder and the result; 2 of the comparison, the kept reply and the
demonstration arrays; and 1 of a run's kept data and of exported chats. Its files are as it wrote
them, except that the paths of data sets were made relative.
"""

import gzip
import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import probes
import probes_v3
import pytest

import gscan_agents
import gscan_env

V3 = Path(__file__).parents[1] / "fixtures/v3"
RELEASE = json.loads((V3 / "release.json").read_text())


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v3")
    with tarfile.open(V3 / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def stored(unpacked, here):
    """A copy of the release's files, in the current folder."""
    return shutil.copytree(unpacked, here, dirs_exist_ok=True)


@pytest.mark.parametrize("name", RELEASE["data"])
def test_generated_data(name):
    assert probes.about_data(probes_v3.DATA[name]) == RELEASE["data"][name]


@pytest.mark.parametrize("name", RELEASE["episodes"])
def test_seeded_episodes(name):
    assert probes_v3.episodes(*name.split(", ")) == RELEASE["episodes"][name]


@pytest.mark.parametrize("name", RELEASE["batches"])
def test_seeded_batches(name):
    assert probes_v3.batches(*name.split(", ")) == RELEASE["batches"][name]


@pytest.mark.parametrize("name", RELEASE["pixels"])
def test_pixels(name):
    assert probes_v3.pixels(*name.split(", ")) == RELEASE["pixels"][name]


@pytest.mark.parametrize("name", RELEASE["runs"])
def test_a_run_scores_the_same_and_resumes(stored, name):
    then = RELEASE["runs"][name]
    now = probes.run(stored, name, **then["probe"])
    # Another processor rounds otherwise, which can tip a close choice in a barely trained model.
    assert now["scores"] == pytest.approx(then["scores"], abs=0.5)
    probes.check_resumed(name, now["resumed"], then["resumed"])


@pytest.mark.parametrize("name", ["dataset.txt.gz", "reascan.txt.gz"])
def test_a_dataset_is_written_as_it_was(stored, name):
    gscan_env.write_dataset(gscan_env.load(name), "now.txt")
    assert Path("now.txt").read_bytes() == gzip.decompress(Path(name).read_bytes())


def test_a_result(stored):
    then, data = gscan_env.Result.read("results/inducer.json"), gscan_env.load("dataset.txt.gz")
    now = gscan_env.evaluate(gscan_agents.load_agent("./inducer", data), data, ["A", "G"])
    assert then["fingerprint"] == data.fingerprint
    for split, outcomes in RELEASE["outcomes"].items():
        assert "".join(str(int(each)) for each in then.outcomes(split)) == outcomes
        assert np.array_equal(now.outcomes(split), then.outcomes(split))
        assert now["splits"][split]["exact_match"] == then["splits"][split]["exact_match"]


def test_a_comparison(stored, gscan):
    then = gscan_agents.Comparison.read("results/comparison.json")
    now = gscan_agents.compare("results/inducer.json", "results/imitation.json")
    for split, gap in json.loads(Path("results/comparison.json").read_text())["splits"].items():
        for key in ("examples", "a", "b", "difference", "interval", "p"):
            assert then["splits"][split][key] == gap[key]
            assert now["splits"][split][key] == pytest.approx(gap[key])
    # A report leaves a comparison out once it no longer knows the results as those compared.
    gscan("report", "results", "--out", "report.md")
    assert "inducer less imitation" in Path("report.md").read_text("utf-8")


def _name_of_reply(url, request, seeds):
    """The name under which the release kept the reply to a request."""
    fields = {key: value for key, value in request.items() if key != "messages"}
    messages = request["messages"]
    alone = messages[0]["content"] if len(messages) == 1 else messages
    asked = json.dumps([url, fields, alone, *seeds], sort_keys=True)
    return f"{hashlib.sha256(asked.encode()).hexdigest()}.json"


@pytest.mark.parametrize("name", RELEASE["replies"])
def test_kept_replies_are_not_asked_for_again(stored, gscan, name):
    then, folder = RELEASE["replies"][name], Path("replies", name)
    with probes_v3.chat_server("Actions: done") as (url, requests):
        # A name depends on the server's address, and so on the port that is free today.
        for request in json.loads(Path("requests", f"{name}.json").read_text()):
            old, new = (_name_of_reply(at, request, then["seeds"]) for at in (then["url"], url))
            (folder / old).rename(folder / new)
        found = probes_v3.ask(gscan, url, folder, [*then["settings"], "reuse=true"])
    assert not requests
    assert found == then["found"] | {"usage": then["found"]["usage"] | {"requests": 0}}


@pytest.mark.parametrize("name", probes_v3.ARRAYS)
@pytest.mark.parametrize("data", ["dataset", "reascan"])
def test_demonstration_arrays(stored, data, name):
    examples = gscan_env.load(f"{data}.txt.gz")["dev"][:5]
    gscan_env.export_arrays(examples, "now.npz", **probes_v3.ARRAYS[name])
    with np.load(f"arrays/{data}-{name}.npz") as then, np.load("now.npz") as now:
        assert now["version"] >= then["version"] == 2
        for key in set(then) - {"version"}:
            assert now[key].dtype == then[key].dtype, key
            assert np.array_equal(now[key], then[key]), key


@pytest.mark.parametrize("name", probes_v3.CHATS)
def test_exported_chats(stored, name):
    examples = gscan_env.load("dataset.txt.gz")["dev"][:3]
    gscan_env.export_chats(examples, "now.jsonl", **probes_v3.CHATS[name])
    then, now = (
        [json.loads(line) for line in Path(file).read_text().splitlines()]
        for file in (f"chats/{name}.jsonl", "now.jsonl")
    )
    for old, new in zip(then, now, strict=True):
        assert new.pop("version") >= old.pop("version") == 1
        assert old.items() <= new.items()
        assert gscan_env.reply_reward([old["completion"]], [old["answer"]]) == [1.0]
