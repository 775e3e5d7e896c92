"""torch may refuse autocast on Apple's GPU even when it is off, so it must not be entered then."""

import pytest
import torch

import gscan_env
from gscan_agents.layers import Precision, precision, without_autocast
from gscan_agents.lookup.kinds import find_kind
from gscan_env import GscanError

MPS = torch.device("mps")


@pytest.fixture
def autocasts(monkeypatch):
    """The devices for which `torch.autocast` has been called."""
    devices = []
    real_autocast = torch.autocast

    def autocast(device_type, *arguments, **options):
        devices.append(device_type)
        return real_autocast(device_type, *arguments, **options)

    monkeypatch.setattr(torch, "autocast", autocast)
    return devices


@pytest.mark.parametrize("name", ["float32", "auto"])
def test_autocast_is_not_entered_on_apples_gpu(autocasts, name):
    with Precision(name, MPS).autocast(), without_autocast(MPS):
        assert autocasts == []


@pytest.mark.parametrize("kind_name", ["seq2seq", "pipeline", "pipeline-original", "transformer"])
def test_no_network_enters_autocast_in_float32(autocasts, small_file, kind_name):
    data = gscan_env.load(small_file)
    kind = find_kind(kind_name)
    config = kind.config("paper", {"batch_size": 2})
    model = kind.model(config, gscan_env.Task.of(data))
    kind.agent.learner(config, model, data["train"]).step(0, 0.0)
    assert autocasts == []


def test_bfloat16_is_refused_where_torch_lacks_it(monkeypatch):
    monkeypatch.setattr(torch.amp, "is_autocast_available", lambda device_type: False)
    with pytest.raises(GscanError, match="no bfloat16 on mps; set precision=float32"):
        Precision("bfloat16", MPS)


def test_an_unknown_precision_is_refused():
    with pytest.raises(GscanError, match="float16"):
        Precision("float16", torch.device("cpu"))


def test_without_the_instructions_recurrent_layers_stay_in_float32(monkeypatch):
    monkeypatch.setattr(precision, "_has_bfloat16", lambda _: False)
    first, recurrent = torch.nn.Linear(2, 4), torch.nn.LSTM(4, 4)
    with precision.Precision("bfloat16", torch.device("cpu")).autocast():
        states = recurrent(hidden := first(torch.ones(3, 1, 2)))[0]
    assert (hidden.dtype, states.dtype) == (torch.bfloat16, torch.float32)
