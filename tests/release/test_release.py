"""Seeds give what they gave in a release, and its files open. Never edit what it recorded."""

import json
import tarfile
from pathlib import Path

import probes
import pytest
from gymnasium.utils.env_checker import data_equivalence

V1 = Path(__file__).parents[1] / "fixtures/v1"
RELEASE = json.loads((V1 / "release.json").read_text())


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(V1 / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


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
    probes.check_resumed(name, now["resumed"], then["resumed"])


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
