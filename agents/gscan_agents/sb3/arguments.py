"""The `policy_kwargs` with which an algorithm of Stable-Baselines3 uses our extractors."""

import sys
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm

from gscan_agents.sb3.attention import AttentionExtractor
from gscan_agents.sb3.extractor import GscanExtractor


class _SharedArguments(dict[str, Any]):
    """Arguments that many algorithms may be given, although SB3 writes into what it is given.

    A2C adds its optimiser, for one. An algorithm that writes gets a copy of its own to write to.
    """

    def __setitem__(self, key: str, value: Any) -> None:
        writer = sys._getframe(1).f_locals.get("self")
        if isinstance(writer, BaseAlgorithm) and vars(writer).get("policy_kwargs") is self:
            writer.policy_kwargs = {**self, key: value}
        else:
            super().__setitem__(key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


POLICY_KWARGS: dict[str, Any] = _SharedArguments(
    features_extractor_class=GscanExtractor, net_arch=[]
)
"""The `policy_kwargs` with which an SB3 algorithm uses `GscanExtractor`."""

ATTENTION_KWARGS: dict[str, Any] = _SharedArguments(
    features_extractor_class=AttentionExtractor, net_arch=[], normalize_images=False
)
"""The same for `AttentionExtractor`. It reads pictures as bytes, so SB3 need not scale them."""
