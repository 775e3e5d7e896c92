"""One example as the benchmarks' authors spell it in JSON. Such a JSON object is a *record*."""

import json
from functools import cache, lru_cache
from typing import Any

import numpy as np

from gscan_env.core.actions import ACTION_NAMES
from gscan_env.core.world import WALL, walls_in
from gscan_env.data.answers import NO_REFERENCE
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.example import Example
from gscan_env.data.storage import Table
from gscan_env.utils.errors import GscanError, brief

DENSE = (
    "this is the dense form (parsed_dataset.txt, or one split of it) that the authors' scripts "
    "make from a dataset.txt, and it has lost the objects' names. Give the dataset.txt itself"
)
_CACHED_ANSWERS = 16_384


def _objects(situation: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Read the objects. Their entry `vector` is ignored, because its order varies between files."""
    placed = situation["placed_objects"]
    if isinstance(placed, dict):
        placed = placed.values()
    objects = []
    for thing in placed:
        kind, place = thing["object"], thing["position"]
        objects.append((kind["shape"], kind["color"], kind["size"], place["row"], place["column"]))
    return objects


def _target(situation: dict[str, Any]) -> tuple[Any, Any] | None:
    target = situation.get("target_object")
    if not target or target == "None":
        return None
    return target["position"]["row"], target["position"]["column"]


def _walls(situation: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Read the entry `walls`, which the authors' files do not have."""
    return [(wall["row"], wall["column"]) for wall in situation.get("walls") or ()]


def parse_record(record: Any, grid_size: Any = None) -> Example:
    """Return the example in a record. `grid_size` is used if the record does not state its own."""
    if not isinstance(record, dict):
        raise GscanError(f"an example is a JSON object, not {brief(record)}")
    try:
        situation = record["situation"]
        if isinstance(situation, list):
            raise GscanError(DENSE)
        objects = _objects(situation)
        position = situation["agent_position"]
        agent = position["row"], position["column"], situation.get("agent_direction", 0)
        target = _target(situation)
        command = record["command"]
        if grid_size is None or "grid_size" in situation:
            grid_size = situation["grid_size"]
        actions = record.get("target_commands")
        return Example(command, agent, objects, grid_size, target, actions, _walls(situation))
    except KeyError as error:
        raise GscanError(f"the key {error} is missing") from None
    except (TypeError, AttributeError):
        raise GscanError(
            "its 'situation' is malformed: positions, objects and walls must be JSON objects"
        ) from None


@cache
def _object_json(benchmark: Benchmark, code: int, row: int, column: int) -> str:
    shape, color, size = benchmark.world.thing_types[code - 1]
    return json.dumps(
        {
            "vector": benchmark.dialect.vector(code, benchmark.world),
            "position": {"row": str(row), "column": str(column)},
            "object": {"shape": shape, "color": color, "size": str(size)},
        }
    )


def _objects_json(table: Table, row: int, target_place: int) -> list[str]:
    """Return the target, then the objects that the clauses refer to, then all the others."""
    size = table.grid_size
    codes = table.cells[row].ravel().tolist() + table.boxes[row].ravel().tolist()
    references = [place for place in table.references[row].tolist() if place != NO_REFERENCE]
    first = [target_place, *references]
    others = [
        place for place, code in enumerate(codes) if code and code != WALL and place not in first
    ]

    objects = []
    for place in first + others:
        object_row, object_column = divmod(place % size**2, size)  # Boxes follow the cells.
        objects.append(_object_json(table.benchmark, codes[place], object_row, object_column))
    return objects


def _walls_json(table: Table, row: int) -> str:
    """Return the entry `walls` with its comma, or nothing in a world without walls."""
    if not table.world.has_walls:
        return ""
    walls = [
        f'{{"row": "{wall.row}", "column": "{wall.column}"}}' for wall in walls_in(table.cells[row])
    ]
    return f'"walls": [{", ".join(walls)}], '


def _direction(down: int, right: int) -> str:
    """Return a compass point such as "sw"."""
    direction = ""
    if down != 0:
        direction += "s" if down > 0 else "n"
    if right != 0:
        direction += "e" if right > 0 else "w"
    return direction


def situation_json(table: Table, row: int) -> str:
    """Return the JSON text of one example's scene.

    It is put together as text, since going through dictionaries takes several times longer.
    """
    fact, size = table.facts[row], table.grid_size
    agent_row, agent_column, heading = fact["agent"].tolist()
    target_row, target_column = fact["target"].tolist()
    down, right = target_row - agent_row, target_column - agent_column

    objects = _objects_json(table, row, target_row * size + target_column)
    placed = ", ".join([f'"{i}": {text}' for i, text in enumerate(objects)])
    return (
        f'{{"grid_size": {size}, '
        f'"agent_position": {{"row": "{agent_row}", "column": "{agent_column}"}}, '
        f'"agent_direction": {heading}, '
        f'"target_object": {objects[0]}, '
        f'"distance_to_target": "{abs(down) + abs(right)}", '
        f'"direction_to_target": "{_direction(down, right)}", '
        f'"placed_objects": {{{placed}}}, '
        f"{_walls_json(table, row)}"
        '"carrying_object": null}'
    )


@lru_cache(_CACHED_ANSWERS)
def _joined_names(actions: bytes) -> str:
    return ",".join(ACTION_NAMES[action] for action in actions)


def actions_text(actions: np.ndarray) -> str:
    """Return a demonstration as files spell it, such as "turn left,walk"."""
    return _joined_names(actions.tobytes())
