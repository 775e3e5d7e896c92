"""Where we meet other libraries and machines. A stand-in plays any machine that is not here."""

import inspect
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import torch

from gscan_agents import train
from gscan_agents.layers import precision
from gscan_agents.runs.weights import usable_device
from gscan_agents.training import flags, loop
from gscan_env.utils import files, validation


@pytest.mark.parametrize("observation", ["flat", "box", "pixels"])
def test_a_model_that_reads_the_grid_says_so(gscan, observation):
    for agent in ("composer", "transformer"):
        assert "reads the grid" in gscan(
            "evaluate", agent, "--observation", observation, fails=True
        )


def test_text_in_an_async_batch(small_file):
    options = {"observation": "text", "dataset": small_file}
    found = []
    for mode in ("async", "sync"):
        envs = gym.make_vec("gSCAN-v0", 2, mode, **options)
        found.append([envs.reset(seed=0)[0], envs.step([0, 2])[0]])
        envs.close()
    assert found[0] == found[1]


@pytest.mark.parametrize("limit", [3, 200])
def test_the_native_batch_is_a_sync_one(small_file, limit):
    options = {"dataset": small_file, "max_episode_steps": limit}
    native, sync = (gym.make_vec("gSCAN-v0", 3, mode, **options) for mode in (None, "sync"))
    assert np.array_equal(native.reset(seed=0)[1]["index"], sync.reset(seed=0)[1]["index"])
    native.np_random = np.random.default_rng(5)
    sync.set_attr("np_random", np.random.default_rng(5))
    drawn = [envs.reset()[1]["index"].tolist() for envs in (native, sync)]
    native.np_random = np.random.default_rng(5)
    assert drawn[0] == drawn[1] == native.reset()[1]["index"].tolist()
    for step in range(125):
        actions = np.array([0, 6 * (step % 4 == 2), 6])
        assert np.array_equal(native.step(actions)[2:4], sync.step(actions)[2:4])


def test_apples_gpu(monkeypatch, here, small_file):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert usable_device("auto") == "mps"
    # There, torch has no kernels for lists of tensors, and raises if they are insisted on.
    monkeypatch.setattr(torch.nn.utils.clip_grad, "_has_foreach_support", lambda *_: False)
    monkeypatch.setattr(torch.nn.utils.clip_grad, "_device_has_foreach_support", lambda *_: False)
    assert train(
        "seq2seq", "run", data={"dataset": small_file}, steps=1, hidden=8
    ).progress.finished


def test_without_the_instructions_recurrent_layers_stay_in_float32(monkeypatch):
    monkeypatch.setattr(precision, "_has_bfloat16", lambda _: False)
    first, recurrent = torch.nn.Linear(2, 4), torch.nn.LSTM(4, 4)
    with precision.Precision("bfloat16", torch.device("cpu")).autocast():
        states = recurrent(hidden := first(torch.ones(3, 1, 2)))[0]
    assert (hidden.dtype, states.dtype) == (torch.bfloat16, torch.float32)


def test_on_windows_an_open_file_does_not_end_training(here, small_file, monkeypatch):
    replace, refusals = Path.replace, iter(range(9))

    def refusing(self, target):
        if target.name == "run.json" and target.exists() and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "_WAITS", (0,) * 5)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    train("imitation", "run", data={"dataset": small_file}, steps=2, evaluations=1, width=8)
    assert '"finished": true' in Path("run/run.json").read_text()


def test_a_windows_console(monkeypatch):
    command = [
        sys.executable,
        "-m",
        "gscan_agents",
        "evaluate",
        "oracle",
        "--split",
        "A",
        "--label",
        "λ",
    ]
    out = subprocess.check_output(
        [*command, "--limit", "2"], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert b"100.00" in out
    monkeypatch.setattr(sys, "platform", "win32")
    assert flags.command_line(["gscan", r"C:\my runs\a", "b\\c"]) == r'gscan "C:\my runs\a" b\c'


def test_annotations_that_python_3_14_defers_are_not_evaluated(monkeypatch):
    """There, reading a signature evaluates them, unless forward references are asked for."""

    def deferring(function, eval_str=False, annotation_format="value"):
        if annotation_format != "forward":
            raise NameError("name 'Task' is not defined")
        return usual(function)

    usual, formats = inspect.signature, SimpleNamespace(FORWARDREF="forward")
    monkeypatch.setitem(sys.modules, "annotationlib", SimpleNamespace(Format=formats))
    monkeypatch.setattr(validation, "sys", SimpleNamespace(version_info=(3, 14)))
    monkeypatch.setattr(validation, "inspect", SimpleNamespace(signature=deferring))
    assert list(validation.parameters_of(lambda task, width=3: None)) == ["task", "width"]
