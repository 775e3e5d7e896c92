"""Networks, batches and optimisers that the built-in agents share, and that any agent may use."""

from gscan_agents.api.decoding import beam_search, greedy
from gscan_agents.layers.attention.looks import Looks
from gscan_agents.layers.attention.network import AttentionFeatures
from gscan_agents.layers.batches import Batches, few_shot_weights
from gscan_agents.layers.command import (
    Bidirectional,
    CommandEncoder,
    EncodedCommands,
    framed,
    length_mask,
)
from gscan_agents.layers.grid import GridEncoder
from gscan_agents.layers.muon import Muon
from gscan_agents.layers.optimize import Descent
from gscan_agents.layers.precision import Precision, without_autocast
from gscan_agents.layers.reactive import GroundedFeatures, ReactivePolicy
from gscan_agents.layers.tokens import BEGIN, PADDING, STOP, SYMBOLS, teacher_forcing, until_stop

__all__ = [
    "BEGIN",
    "PADDING",
    "STOP",
    "SYMBOLS",
    "AttentionFeatures",
    "Batches",
    "Bidirectional",
    "CommandEncoder",
    "Descent",
    "EncodedCommands",
    "GridEncoder",
    "GroundedFeatures",
    "Looks",
    "Muon",
    "Precision",
    "ReactivePolicy",
    "beam_search",
    "few_shot_weights",
    "framed",
    "greedy",
    "length_mask",
    "teacher_forcing",
    "until_stop",
    "without_autocast",
]
