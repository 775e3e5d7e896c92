"""The number format of training's matrix products."""

from typing import Any

import torch


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


class Precision:
    """By name: "float32", "bfloat16", or "auto", which is bfloat16 where `device` has it."""

    def __init__(self, name: str, device: torch.device) -> None:
        halved = name == "bfloat16" or (name == "auto" and _has_bfloat16(device))
        self.dtype, self._device = torch.bfloat16 if halved else torch.float32, device

    def autocast(self) -> torch.autocast:
        """The context in which to work out a loss."""
        return torch.autocast(self._device.type, torch.bfloat16, self.dtype == torch.bfloat16)
