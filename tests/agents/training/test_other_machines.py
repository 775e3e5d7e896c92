"""Training on machines that are not here. A mock plays each of them."""

from pathlib import Path

import torch

from gscan_agents import train
from gscan_agents.runs.weights import usable_device
from gscan_agents.training import loop
from gscan_env.utils import files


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
