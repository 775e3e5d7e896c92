"""Migrating the episodes in the checkpoint of a reinforcement learner, to version 4.

Until version 3, a checkpoint held the raw bytes of a batch's arrays, numbered from 0. Since then it
holds each episode's example and actions by name; see `Episodes.checkpoint`.
"""

from typing import Any

import numpy as np

_PREFIX = "learner/episodes."
_STATES, _ACTIONS, _STREAMS, _SCENES = (f"{_PREFIX}{number}" for number in (0, 2, 3, 5))

_OLD_STATE = np.dtype(
    {"names": ["index", "steps"], "formats": ["<i4", "<i4"], "offsets": [24, 36], "itemsize": 56}
)
"""The two fields of the old state that are still needed."""
_OLD_PADDING = 8
"""Each episode's actions came after this many entries of padding."""


def name_the_episodes(tensors: dict[str, Any]) -> dict[str, Any]:
    """Return a checkpoint's tensors with its episodes, if it has any, in the form of version 4."""
    if _STATES not in tensors:
        return tensors

    streams = tensors[_STREAMS].numpy().view(np.int64)
    count = len(streams)
    states = tensors[_STATES].numpy().view(_OLD_STATE)[:count]  # A last one was scratch space.
    episodes = {
        "streams": streams,
        "indices": states["index"].astype(np.int64),
        "steps": states["steps"],
        "actions": tensors[_ACTIONS].numpy().reshape(count, -1)[:, _OLD_PADDING:],
    }
    if _SCENES in tensors:  # Version 1 lacks them.
        episodes["scenes"] = tensors[_SCENES].numpy().view(np.int64)

    # This package does not import torch, so an old tensor makes the new ones.
    as_tensor = tensors[_STATES].long().new_tensor
    others = {name: tensor for name, tensor in tensors.items() if not name.startswith(_PREFIX)}
    return others | {_PREFIX + name: as_tensor(array.tolist()) for name, array in episodes.items()}
