"""Mixed precision: the number format of training's matrix products."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from gscan_env.utils.errors import GscanError, unknown

_NAMES = ("float32", "bfloat16", "auto")
_RECURRENT_FUNCTIONS = (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu)


class Precision:
    """The number format in which a loss is computed. Weights always stay in float32.

    Args:
        name: "float32", "bfloat16", or "auto", which is bfloat16 where `device` has it.
        device: Where the network is.

    Example:
        >>> with Precision("bfloat16", torch.device("cpu")).autocast():
        ...     torch.nn.Linear(2, 2)(torch.ones(2)).dtype
        torch.bfloat16
    """

    def __init__(self, name: str, device: torch.device) -> None:
        if name not in _NAMES:
            raise GscanError(unknown("precision", name, _NAMES))
        if name == "bfloat16" and not torch.amp.is_autocast_available(device.type):
            raise GscanError(
                f"this version of torch has no bfloat16 on {device.type}; set precision=float32"
            )

        self._device = device
        self.dtype = torch.float32
        if name == "bfloat16" or (name == "auto" and _has_bfloat16(device)):
            self.dtype = torch.bfloat16

    @contextmanager
    def autocast(self) -> Iterator[None]:
        """Return the context in which to compute a loss."""
        if self.dtype == torch.float32:
            # torch may refuse autocast on a device, such as Apple's GPU, even with enabled=False.
            yield
            return

        device = self._device
        recurrent_layers_work = device.type == "cpu" and _has_bfloat16(device)
        recurrence = nullcontext() if recurrent_layers_work else _RecurrenceInFloat32()
        with torch.autocast(device.type, torch.bfloat16), recurrence:
            yield


def without_autocast(device: torch.device) -> AbstractContextManager[Any]:
    """Return a context that turns autocast off on `device`, and does nothing if it is off.

    Args:
        device: Where the tensors are that must stay in float32.

    Returns:
        A context manager. Unlike `torch.autocast(..., enabled=False)`, it works on every device.

    Example:
        >>> cpu = torch.device("cpu")
        >>> with Precision("bfloat16", cpu).autocast(), without_autocast(cpu):
        ...     torch.nn.Linear(2, 2)(torch.ones(2)).dtype
        torch.float32
    """
    if torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()


def _has_bfloat16(device: torch.device) -> bool:
    """Return whether the device has instructions for bfloat16. Emulating them is slow."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "cpu" and hasattr(torch.cpu, "get_capabilities"):  # older torch lacks it
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return False


class _RecurrenceInFloat32(TorchFunctionMode):
    """Keeps recurrent layers in float32 under autocast.

    cuDNN's would take float16, whatever is asked for, and oneDNN's fail without the instructions.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func not in _RECURRENT_FUNCTIONS:
            return func(*args, **kwargs)
        with without_autocast(args[0].device):
            return func(*_to_float32(args), **kwargs)


def _to_float32(value: Any) -> Any:
    """Convert every floating-point tensor in nested lists and tuples."""
    if isinstance(value, list | tuple):
        return [_to_float32(item) for item in value]
    if isinstance(value, torch.Tensor) and value.is_floating_point():
        return value.float()
    return value
