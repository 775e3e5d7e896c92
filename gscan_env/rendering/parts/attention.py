"""How strongly a weight of attention is highlighted."""

from functools import cache

import numpy as np

from gscan_env.rendering.canvas import blend
from gscan_env.rendering.palette import ATTENTION

_SHADES = 24
"""There are only this many shades, so that a piece in each of them can be kept."""


def highlighted(color: str, weight: float, strongest: float = 1.0) -> str:
    """Return a background colour with a weight from 0 to 1 shown in it.

    `strongest` is the share of the highlight's colour at a weight of 1.
    """
    # The square root keeps small weights visible.
    shade = round(_SHADES * float(np.clip(np.nan_to_num(weight), 0, 1)) ** 0.5)
    return _mixed(color, strongest * shade / _SHADES)


@cache
def _mixed(color: str, share: float) -> str:
    return blend(color, ATTENTION, share)
