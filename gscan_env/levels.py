"""The ids that Gymnasium knows the environment by. A level is `gSCAN-v0` with other defaults."""

from typing import Any

import gymnasium

_FOR_RL = {"reward": "command", "view": "egocentric"}

LEVELS: dict[str, dict[str, Any]] = {
    "gSCAN-Walk-v0": _FOR_RL | {"filter": {"verb": "walk", "adverb": None}},
    "gSCAN-Interact-v0": _FOR_RL | {"filter": {"adverb": None}},
    "gSCAN-Manner-v0": _FOR_RL,
    "gSCAN-Walls-v0": _FOR_RL | {"walls": 4},
    "gSCAN-Spatial-v0": _FOR_RL | {"dataset": "spatial"},
    "gSCAN-ReaSCAN-v0": _FOR_RL | {"dataset": "reascan"},
}
"""The arguments of each level, by its id."""


def register_environments() -> None:
    """Register `gSCAN-v0` and the levels, each as a single and as a batched environment."""
    for name, arguments in {"gSCAN-v0": {}, **LEVELS}.items():
        gymnasium.register(
            name,
            entry_point="gscan_env:GscanEnv",
            vector_entry_point="gscan_env:GscanVectorEnv",
            kwargs=dict(arguments),
        )
