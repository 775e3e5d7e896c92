"""The oracle's routes between walls, held to a plain breadth-first search."""

from collections import deque

import numpy as np
import pytest
from reference_reward import STEPS, moments, verb_and_program, walks_of
from shared import OWN_WORLD

import gscan_env
from gscan_env import Action, Example, GscanError
from gscan_env.core.search import route_to

CIRCLE = ("circle", "red", 1, 0, 2)


def distance(example):
    """Return the fewest walks from the agent to the target, or None if there is no way."""
    size, start = example.grid_size, tuple(example.agent[:2])
    distances, queue = {start: 0}, deque([start])
    while queue:
        row, column = queue.popleft()
        for down, right in STEPS:
            cell = row + down, column + right
            is_open = min(cell) >= 0 and max(cell) < size and cell not in example.walls
            if is_open and cell not in distances:
                distances[cell] = distances[row, column] + 1
                queue.append(cell)
    return distances.get(tuple(example.target))


def cells_of_official_route(example):
    (row, column, _), (last_row, last_column) = example.agent, example.target
    along = [(row, c) for c in range(min(column, last_column), max(column, last_column) + 1)]
    down = [(r, last_column) for r in range(min(row, last_row), max(row, last_row) + 1)]
    return set(along + down)


@pytest.mark.parametrize(("grid_size", "walls"), [(4, 5), (6, 4), (6, 12)])
def test_routes_are_shortest_and_official_where_no_wall_is_in_the_way(grid_size, walls):
    data = gscan_env.load(**OWN_WORLD | {"walls": walls}, grid_size=grid_size, resampling=1)
    for blocked in (True, False):
        examples = data["train"].filter(blocked=blocked).sample(150)
        assert len(examples) == 150
        for example in examples:
            assert len(example.walls) == walls
            official = cells_of_official_route(example)
            assert bool(official & set(example.walls)) == blocked

            poses = [pose[:2] for _, pose in moments(example, example.actions)]
            visited = [poses[i + 1] for i, a in enumerate(example.actions) if a == Action.WALK]
            assert len(visited) == distance(example)
            assert visited[-1] == example.target
            if not blocked and "while zigzagging" not in example.command:
                assert set(visited) <= official


def test_routes_made_in_bulk_equal_those_made_one_by_one(small_world):
    examples = small_world.sample(1500)
    cells = examples.cells
    for i, example in enumerate(examples):
        _, program = verb_and_program(examples, i)
        route = route_to(cells[i], example.agent[:2], example.target, program, False)
        assert walks_of(example, example.actions) == route, example


@pytest.mark.parametrize(
    ("command", "walls", "actions"),
    [
        ("walk to a circle", [(0, 1)], "turn_right walk turn_left walk walk turn_left walk"),
        ("push a circle", [(0, 4)], "walk walk push"),
        ("push a circle", [(0, 3)], "walk walk"),
    ],
)
def test_walls_block_the_agent_and_objects(command, walls, actions):
    example = Example(command, (0, 0), [CIRCLE], walls=walls)
    (solved,) = gscan_env.Dataset.from_examples({"train": [example]})["train"]
    assert [Action(action).name.lower() for action in solved.actions] == actions.split()


def test_a_zigzag_that_would_enter_a_wall_is_left_out():
    target = ("circle", "red", 1, 2, 2)
    routes = {}
    for wall in [(5, 5), (1, 1)]:
        example = Example("walk to a circle while zigzagging", (0, 0), [target], walls=[wall])
        (solved,) = gscan_env.Dataset.from_examples({"train": [example]})["train"]
        routes[wall] = walks_of(solved, solved.actions)
    assert routes == {(5, 5): [0, 1, 0, 1], (1, 1): [0, 0, 1, 1]}


def test_a_target_behind_walls_is_refused():
    with pytest.raises(GscanError, match="wall"):
        example = Example("walk to a circle", (0, 0), [CIRCLE], walls=[(0, 1), (1, 0)])
        gscan_env.Dataset.from_examples({"train": [example]})


def test_walls_stand_anywhere_but_under_the_agent():
    examples = gscan_env.load(walls=4, resampling=1)["train"].sample(5000)
    is_wall = examples.grids[..., -1]
    rows, columns, _ = examples.poses.T
    assert not is_wall[np.arange(len(examples)), rows, columns].any()
    assert is_wall.mean(0).min() > 0.05
