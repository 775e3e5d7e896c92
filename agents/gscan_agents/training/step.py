"""One step of training."""

import math

import torch

from gscan_agents.api.agent import Learner, Model
from gscan_env.utils.errors import GscanError, brief
from gscan_env.utils.rng import hash64


def _seed_torch(seed: int, device: torch.device) -> None:
    # torch.manual_seed also visits every kind of device that is not in use, which is slow.
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)
    if device.type == "mps":
        torch.mps.manual_seed(seed)


def take_step(
    model: Model, learner: Learner, seed: int, number: int, spent: float
) -> dict[str, float]:
    """Let a learner take one step, and return those of its metrics that are finite.

    torch is seeded by the step's number, so a resumed run draws what an unbroken one does.
    """
    _seed_torch(hash64(seed, number), model.device)
    model.train()
    metrics = learner.step(number, spent)
    finite = {}
    try:
        for name, value in (metrics or {}).items():
            plain = value.item() if hasattr(value, "item") else value
            if math.isfinite(plain):
                finite[str(name)] = plain
    except (AttributeError, TypeError, ValueError, RuntimeError):
        raise GscanError(
            f"Learner.step must return numbers by name, as in {{'loss': 0.5}}, not {brief(metrics)}"
        ) from None
    return finite
