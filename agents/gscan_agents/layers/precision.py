"""The number format of training's matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


class _WholeRecurrence(TorchFunctionMode):
    """Keeps recurrent layers in float32.

    cuDNN's would take float16, whatever is asked for, and oneDNN's fail without the instructions.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu):
            return func(*args, **kwargs or {})
        with torch.autocast(args[0].device.type, enabled=False):
            return func(*map(_whole, args), **kwargs or {})


def _whole(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_whole, value))
    return value.float() if isinstance(value, torch.Tensor) and value.is_floating_point() else value


class Precision:
    """By name: "float32", "bfloat16", or "auto", which is bfloat16 where `device` has it."""

    def __init__(self, name: str, device: torch.device) -> None:
        halved = name == "bfloat16" or (name == "auto" and _has_bfloat16(device))
        self.dtype, self._device = torch.bfloat16 if halved else torch.float32, device

    @contextmanager
    def autocast(self) -> Iterator[None]:
        """The context in which to work out a loss."""
        halved, device = self.dtype == torch.bfloat16, self._device
        safe = not halved or (device.type == "cpu" and _has_bfloat16(device))
        recurrence = nullcontext() if safe else _WholeRecurrence()
        with torch.autocast(device.type, torch.bfloat16, halved), recurrence:
            yield
