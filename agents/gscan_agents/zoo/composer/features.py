"""The inputs of the composer's parts, computed from the `command` and `grid` observations.

The composer is told the grid's geometry and which channels describe the agent. Every other channel
is an attribute, such as "red" or "size 2", whose meaning it has to learn. Words are only numbers.

Throughout this file, `grids` is `[batch, row, column, channel]`, and a cell is a row and a column.
"""

from typing import NamedTuple

import numpy as np

from gscan_agents.zoo.composer.symbols import DIRECTION_COUNT, DIRECTION_STEPS
from gscan_env.toolkit import AGENT_CHANNEL, PAD

_HEADING_CHANNELS = slice(AGENT_CHANNEL + 1, AGENT_CHANNEL + 1 + DIRECTION_COUNT)


class Objects(NamedTuple):
    """The objects of a batch of scenes, padded with objects that have no attribute."""

    attributes: np.ndarray
    """`[batch, object, attribute]`: 1 where the object has the attribute."""
    cells: np.ndarray
    """`[batch, object, 2]`: where each object stands."""


class Situation(NamedTuple):
    """What the way and the route see when they choose a move.

    The agent's cell and heading are left out, so that no rule can depend on them.
    """

    target_sign: np.ndarray
    """`[batch, direction]`: 1 if the target lies that way, -1 if the opposite way, or else 0."""
    neighbours: np.ndarray
    """`[batch, direction, attribute + 1]`: the adjacent cell's attributes, then 1 for a wall."""
    previous_move: np.ndarray
    """`[batch]`: the last move that was made, or `NO_MOVE`."""


def bags_of_words(tokens: np.ndarray, vocabulary_size: int) -> np.ndarray:
    """Return `[batch, word]`, which is 1 for each word in the `[batch, position]` commands.

    Only the pointer sees the order of the words. The other parts get these bags.
    """
    bags = np.zeros((len(tokens), vocabulary_size), np.float32)
    np.put_along_axis(bags, tokens, 1, axis=1)
    bags[:, PAD] = 0
    return bags


def attribute_channels(channel_count: int) -> np.ndarray:
    """Return `[attribute]`: the indices of the grid's channels that do not describe the agent."""
    return np.r_[:AGENT_CHANNEL, _HEADING_CHANNELS.stop : channel_count]


def attribute_layers(channel_count: int) -> np.ndarray:
    """Return `[layer, attribute]`, which is true where the attribute belongs to the layer.

    A cell holds at most one object of each layer. gSCAN has one layer. ReaSCAN has a second one
    for its boxes, whose channels come after the agent's.
    """
    in_second_layer = attribute_channels(channel_count) > AGENT_CHANNEL
    if not in_second_layer.any():
        return np.stack([~in_second_layer])
    return np.stack([~in_second_layer, in_second_layer])


def agent_poses(grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the agent's cells, `[batch, 2]`, and its headings, `[batch]`."""
    batch, side = grids.shape[:2]
    flat_cells = grids[..., AGENT_CHANNEL].reshape(batch, -1).argmax(1)
    rows, columns = np.divmod(flat_cells, side)
    headings = grids[np.arange(batch), rows, columns, _HEADING_CHANNELS].argmax(1)
    return np.stack([rows, columns], axis=1), headings


def objects_in(grids: np.ndarray) -> Objects:
    """List the objects of each grid, the first layer's before the second's."""
    batch, side, _, channel_count = grids.shape
    cell_count = side * side
    by_cell = grids.reshape(batch, cell_count, channel_count)
    by_cell = by_cell[..., attribute_channels(channel_count)]  # [batch, cell, attribute]

    # A slot is one cell of one layer, so a box and an object that share a cell stay apart.
    by_layer = [by_cell * layer for layer in attribute_layers(channel_count)]
    by_slot = np.concatenate(by_layer, axis=1)  # [batch, slot, attribute]
    occupied = by_slot.any(2)  # [batch, slot]

    # Sort the occupied slots to the front. The empty ones that remain serve as padding.
    object_count = max(occupied.sum(1).max(), 1)
    slots = np.argsort(~occupied, axis=1, kind="stable")[:, :object_count]  # [batch, object]
    attributes = by_slot[np.arange(batch)[:, None], slots]
    rows, columns = np.divmod(slots % cell_count, side)
    return Objects(attributes.astype(np.float32), np.stack([rows, columns], axis=2))


def situation_in(grids: np.ndarray, targets: np.ndarray, previous_moves: np.ndarray) -> Situation:
    """Describe each grid from the agent's cell. `targets` is `[batch, 2]`."""
    batch, side, _, channel_count = grids.shape
    agent_cells, _ = agent_poses(grids)
    target_sign = np.sign((targets - agent_cells) @ DIRECTION_STEPS.T)

    adjacent = agent_cells[:, None] + DIRECTION_STEPS  # [batch, direction, 2]
    on_grid = adjacent.clip(0, side - 1)
    is_wall = (adjacent != on_grid).any(2, keepdims=True)  # [batch, direction, 1]
    channels = grids[np.arange(batch)[:, None], on_grid[..., 0], on_grid[..., 1]]
    attributes = np.where(is_wall, 0, channels[..., attribute_channels(channel_count)])
    neighbours = np.concatenate([attributes, is_wall], axis=2).astype(np.float32)
    return Situation(target_sign, neighbours, previous_moves)
