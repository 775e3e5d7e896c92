"""`gscan export` passes the view and the reward on, or refuses them."""

import numpy as np
import pytest

EGOCENTRIC = "--view", "egocentric", "--view-size", 5, "--reward", "command"


def test_arrays_in_the_egocentric_view_with_the_command_reward(gscan, here):
    gscan("export", "--split", "dev", "--limit", 4, *EGOCENTRIC, "--out", "dev.npz")
    arrays = np.load("dev.npz")
    assert arrays["grid"].shape[1:3] == (5, 5)
    assert arrays["rewards"][arrays["terminations"]].tolist() == [1] * 4


def test_a_minari_dataset_in_the_egocentric_view(gscan, here, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(here))
    gscan("export", "--split", "dev", "--limit", 2, *EGOCENTRIC, "--minari", "gscan/dev-v0")
    assert minari.load_dataset("gscan/dev-v0")[0].observations["grid"].shape[1:3] == (5, 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--view egocentric --out a.jsonl", "Leave --view"),
        ("--reward command --out a.jsonl", "Leave --reward"),
        ("--view-size 5 --out a.npz", "needs view='egocentric'"),
        ("--view egocentric --view-size 4 --out a.npz", "must be odd"),
        ("--view egocentrik --out a.npz", "Did you mean 'egocentric'"),
        ("--reward comand --out a.npz", "Did you mean 'command'"),
    ],
)
def test_a_bad_view_or_reward_is_refused(gscan, here, options, message):
    assert message in gscan("export", "--limit", 2, *options.split(), fails=True)
    assert not list(here.iterdir())


@pytest.mark.parametrize("option", ["--view egocentric", "--view-size 5", "--reward command"])
def test_a_dataset_file_has_no_view_and_no_reward(gscan, here, option):
    name, value = option.split()
    assert name in gscan("generate", "--out", "dataset.txt", name, value, fails=True)
    assert not list(here.iterdir())
