"""The tables of the official world with ReaSCAN's boxes, for code that supports no other world.

They are constants so that compiled code can read them. All other code asks its data's `World`.
"""

import numpy as np

from gscan_env.core.grids import bits_by_code
from gscan_env.core.world import HEADINGS, OFFICIAL, World

_WITH_BOXES = World(has_boxes=True)

SHAPES = OFFICIAL.shapes
COLORS = OFFICIAL.colors
ALL_SHAPES = _WITH_BOXES.all_shapes

OBJECT_TYPES = OFFICIAL.object_types
THING_TYPES = _WITH_BOXES.thing_types
FIRST_BOX = len(OBJECT_TYPES) + 1
SHAPE_OF = _WITH_BOXES.shape_of
COLOR_OF = _WITH_BOXES.color_of

CHANNELS = OFFICIAL.channels
AGENT_CHANNEL = OFFICIAL.agent_channel
OBJECT_BITS = bits_by_code(OFFICIAL, CHANNELS)
"""`[code, channel]`."""
AGENT_BITS = np.array([[name in ("agent", to) for name in CHANNELS] for to in HEADINGS], np.int8)
"""`[heading, channel]`."""
