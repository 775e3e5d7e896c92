"""Programs and files from a release keep working. Never edit what `record.py` has recorded."""

import json
import runpy
import sys
import tarfile
from pathlib import Path

import probes
import pytest
from gymnasium.utils.env_checker import data_equivalence

V1 = Path(__file__).parents[1] / "fixtures/v1"
RELEASE = json.loads((V1 / "release.json").read_text())
DEMOS = {
    "behaviour_cloning": (["5"], "exact match on a sample of A"),
    "corner_walking": ([".", "12"], "walks into a wall"),
    "own_agent": ([], "red_squares"),
    "ppo_in_five_lines": (["100"], "exact match on plain walks"),
    "record_video": ([], "frames to expert.gif"),
    "teach_an_adverb": ([], "pull a big cylinder warily: exact match True"),
    "text_agent": (["20"], "exact match in 20 of 20"),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(V1 / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def accepts_every_call(now, then):
    def by_position(parameters):
        return [name for name, kind, _ in parameters if kind.startswith("POSITIONAL")]

    current = {name: (kind, default) for name, kind, default in now}
    kinds = {kind for kind, _ in current.values()}
    for name, kind, default in then:
        if kind.startswith("VAR_"):
            kept = kind in kinds
        else:
            kept = name in current and default in ("required", current[name][1])
        if not kept:
            return False
    known = {name for name, _, _ in then}
    demands = [n for n, k, d in now if n not in known and d == "required" and "VAR_" not in k]
    return not demands and by_position(now)[: len(by_position(then))] == by_position(then)


def test_public_names_and_signatures():
    now = probes.interface()
    assert not RELEASE["interface"].keys() - now.keys()
    changed = [
        name
        for name, then in RELEASE["interface"].items()
        if then is not None and not accepts_every_call(now[name], then)
    ]
    assert not changed


@pytest.mark.parametrize("command", RELEASE["commands"])
def test_options(command):
    now, then = probes.commands()[command], RELEASE["commands"][command]
    assert {name: now.get(name) for name in then} == then
    assert not [name for name in now.keys() - then.keys() if now[name]["required"]]


@pytest.mark.parametrize("name", RELEASE["data"])
def test_generated_data(name):
    assert probes.data(name) == RELEASE["data"][name]


@pytest.mark.parametrize("name", RELEASE["episodes"])
def test_seeded_episodes(name):
    assert probes.episodes(*name.split(", ")) == RELEASE["episodes"][name]


@pytest.mark.parametrize("mode", RELEASE["batches"])
def test_seeded_batches(mode):
    assert probes.batches(mode) == RELEASE["batches"][mode]


@pytest.mark.parametrize("name", RELEASE["runs"])
def test_a_run_scores_the_same_and_resumes(stored, name):
    now, then = probes.run(stored, name), RELEASE["runs"][name]
    # Another processor rounds otherwise, which can tip a close choice in a barely trained model.
    assert now["scores"] == pytest.approx(then["scores"], abs=0.5)
    assert now["resumed"] == pytest.approx(then["resumed"], rel=1e-3, abs=1e-4)


def test_a_saved_sb3_model(stored):
    now = probes.sb3_model(stored)
    assert now["scores"] == pytest.approx(RELEASE["sb3"]["scores"], abs=0.5)
    assert now["steps"] == RELEASE["sb3"]["steps"]


def test_a_minari_data_set(stored, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(stored / "minari"))
    dataset = minari.load_dataset("gscan/red-v0")
    env = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        observation, _ = env.reset(options=about["options"])
        for t, action in enumerate(episode.actions):
            assert data_equivalence(observation, {k: v[t] for k, v in episode.observations.items()})
            observation, reward, *_, info = env.step(action)
            assert reward == pytest.approx(episode.rewards[t])
        assert info["exact_match"]


@pytest.mark.parametrize("path", sorted(V1.glob("demos/*.py")), ids=lambda path: path.stem)
def test_demo(path, tmp_path, monkeypatch, capsys):
    arguments, expected = DEMOS[path.stem]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(sys, "argv", [str(path), *arguments])
    runpy.run_path(str(path), run_name="__main__")
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("path", sorted(V1.glob("demos/sweeps/*")), ids=lambda path: path.stem)
def test_sweep_file(path, gscan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert " new" in gscan("sweep", path, "--dry-run")
