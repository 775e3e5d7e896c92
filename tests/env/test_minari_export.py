import errno

import minari
import numpy as np
import pytest
from shared import SMALL_OWN_WORLD

import gscan_env
from gscan_env import GscanError, minari_export


@pytest.fixture(autouse=True)
def _own_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    gscan_env.export_minari("gscan/first-v0", limit=2)


def test_other_libraries_can_read_the_step_limit():
    env = minari.load_dataset("gscan/first-v0").recover_environment()
    assert env.spec.max_episode_steps == 120


def test_a_refused_export_leaves_the_other_datasets_as_they_were(data):
    for name, arguments in [
        ("gscan/first-v0", {}),
        ("gscan/no version", {}),
        ("gscan/loaded-v0", {"dataset": data}),
    ]:
        with pytest.raises(GscanError, match="Minari refused"):
            gscan_env.export_minari(name, limit=2, **arguments)
        assert list(minari.list_local_datasets()) == ["gscan/first-v0"]
    assert minari.load_dataset("gscan/first-v0").total_episodes == 2


def test_an_interrupted_export_leaves_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(minari_export, "_observations", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gscan_env.export_minari("gscan/second-v0", limit=2)
    assert list(minari.list_local_datasets()) == ["gscan/first-v0"]


def test_a_full_disk_is_reported_with_the_folder_of_the_dataset(monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(minari_export, "_observations", full_disk)
    with pytest.raises(OSError, match=r"No space left on device: .*second-v0"):
        gscan_env.export_minari("gscan/second-v0", limit=2)


def test_an_own_world_is_recovered_and_replays(own_data):
    gscan_env.export_minari("gscan/own-v0", limit=3, split="dev", **SMALL_OWN_WORLD)
    dataset = minari.load_dataset("gscan/own-v0")
    env = dataset.recover_environment()
    assert env.unwrapped.task.world == own_data.world

    stored = zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True)
    for episode, about in stored:
        grids = [env.reset(options=about["options"])[0]["grid"]]
        grids += [env.step(action)[0]["grid"] for action in episode.actions]
        assert np.array_equal(grids, episode.observations["grid"])
