"""Lower-level parts for an agent's author: the world's tables and rules, adverb programs, batches.

`CHANNELS`, `AGENT_CHANNEL` and `OBJECT_BITS` describe the official world's grid, seen from above.
An agent that should also work in own worlds asks `task.channels` and `task.world` instead.
"""

from gscan_env.core.actions import ACTION_NAMES
from gscan_env.core.adverb_rules import ADVERB_TYPES, COMPASS, Rule
from gscan_env.core.grids import decode_grids
from gscan_env.core.official import AGENT_CHANNEL, CHANNELS, OBJECT_BITS
from gscan_env.core.routes import steps_of, straight_route
from gscan_env.core.rules import replay, room_to_move
from gscan_env.core.world import COLUMN_STEP, HEADINGS, ROW_STEP, SIZE_OF, Pose, World
from gscan_env.data.augment import add_adverbs
from gscan_env.data.formats.sources import open_text
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.traces import trace
from gscan_env.fast.episodes import Episodes, first_observation
from gscan_env.language.adverbs.metagrammar import (
    WRAPPING_TYPES,
    behaviour,
    regular_programs,
    rule_choices,
)
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import PAD, Vocabulary
from gscan_env.loading.cache import cache_folder
from gscan_env.observations.forms import observer
from gscan_env.observations.observer import row_of
from gscan_env.task import Observation
from gscan_env.utils.arrays import combine_hashes
from gscan_env.utils.errors import unknown, warn_if_ignored
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import atomic_write, write_json
from gscan_env.utils.jit import compiler
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream

__all__ = [
    "ACTION_NAMES",
    "ADVERB_TYPES",
    "AGENT_CHANNEL",
    "CHANNELS",
    "COLUMN_STEP",
    "COMPASS",
    "HEADINGS",
    "OBJECT_BITS",
    "PAD",
    "ROW_STEP",
    "SIZE_OF",
    "WRAPPING_TYPES",
    "Episodes",
    "Language",
    "Observation",
    "Pose",
    "Ragged",
    "Rule",
    "Stream",
    "Vocabulary",
    "World",
    "add_adverbs",
    "atomic_write",
    "behaviour",
    "cache_folder",
    "combine_hashes",
    "compiler",
    "decode_grids",
    "first_observation",
    "observer",
    "open_text",
    "progress_bar",
    "regular_programs",
    "replay",
    "require_extra",
    "room_to_move",
    "row_of",
    "rule_choices",
    "steps_of",
    "straight_route",
    "trace",
    "unknown",
    "warn_if_ignored",
    "write_json",
]
