"""The inputs of the composer's parts, computed from the `command` and `grid` observations.

The composer is told the grid's geometry, and which channels describe the agent and the walls. Every
other channel is an attribute, such as "red" or "size 2", whose meaning it has to learn. Words are
only numbers.

Throughout this file, `grids` is `[batch, row, column, channel]`, and a cell is a row and a column.
"""

from typing import NamedTuple

import numpy as np

from gscan_agents.zoo.composer.symbols import DIRECTION_COUNT, DIRECTION_STEPS
from gscan_env.toolkit import PAD, World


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


class GridReader:
    """Reads the agent's pose, the objects and the situation off the grids of one world."""

    def __init__(self, world: World) -> None:
        self._agent_channel = world.agent_channel
        first_heading = world.agent_channel + 1
        self._heading_channels = slice(first_heading, first_heading + DIRECTION_COUNT)
        self._wall_channel = world.channels.index("wall") if world.has_walls else None

        self.attribute_names = (*world.attribute_channels, *world.box_channels)
        """Only `gscan explain` uses the names. The network never sees them."""
        self._attribute_channels = [world.channels.index(name) for name in self.attribute_names]

        of_objects = np.isin(self.attribute_names, world.attribute_channels)
        self.layers = np.stack([of_objects, ~of_objects] if world.has_boxes else [of_objects])
        """`[layer, attribute]`, which is true where the attribute belongs to the layer.

        A cell holds at most one object of each layer. gSCAN has one layer, and ReaSCAN has a second
        one for its boxes.
        """

    def agent_poses(self, grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the agent's cells, `[batch, 2]`, and its headings, `[batch]`."""
        batch, side = grids.shape[:2]
        flat_cells = grids[..., self._agent_channel].reshape(batch, -1).argmax(1)
        rows, columns = np.divmod(flat_cells, side)
        headings = grids[np.arange(batch), rows, columns, self._heading_channels].argmax(1)
        return np.stack([rows, columns], axis=1), headings

    def objects(self, grids: np.ndarray) -> Objects:
        """List the objects of each grid, the first layer's before the second's."""
        batch, side, _, channel_count = grids.shape
        cell_count = side * side
        by_cell = grids.reshape(batch, cell_count, channel_count)
        by_cell = by_cell[..., self._attribute_channels]  # [batch, cell, attribute]

        # A slot is one cell of one layer, so a box and an object that share a cell stay apart.
        by_layer = [by_cell * layer for layer in self.layers]
        by_slot = np.concatenate(by_layer, axis=1)  # [batch, slot, attribute]
        occupied = by_slot.any(2)  # [batch, slot]

        # Sort the occupied slots to the front. The empty ones that remain serve as padding.
        object_count = max(occupied.sum(1).max(), 1)
        slots = np.argsort(~occupied, axis=1, kind="stable")[:, :object_count]  # [batch, object]
        attributes = by_slot[np.arange(batch)[:, None], slots]
        rows, columns = np.divmod(slots % cell_count, side)
        return Objects(attributes.astype(np.float32), np.stack([rows, columns], axis=2))

    def situation(
        self, grids: np.ndarray, targets: np.ndarray, previous_moves: np.ndarray
    ) -> Situation:
        """Describe each grid from the agent's cell. `targets` is `[batch, 2]`."""
        batch, side = grids.shape[:2]
        agent_cells, _ = self.agent_poses(grids)
        target_sign = np.sign((targets - agent_cells) @ DIRECTION_STEPS.T)

        adjacent = agent_cells[:, None] + DIRECTION_STEPS  # [batch, direction, 2]
        on_grid = adjacent.clip(0, side - 1)
        channels = grids[np.arange(batch)[:, None], on_grid[..., 0], on_grid[..., 1]]

        # The edge of the grid blocks as a wall does, so the two look alike.
        is_wall = (adjacent != on_grid).any(2, keepdims=True)  # [batch, direction, 1]
        if self._wall_channel is not None:
            is_wall |= channels[..., [self._wall_channel]] == 1

        attributes = np.where(is_wall, 0, channels[..., self._attribute_channels])
        neighbours = np.concatenate([attributes, is_wall], axis=2).astype(np.float32)
        return Situation(target_sign, neighbours, previous_moves)
