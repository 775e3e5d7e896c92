"""One example as the benchmarks' authors spell it in JSON. Such a JSON object is a *record*."""

import json
from functools import cache, lru_cache
from typing import Any

import numpy as np

from gscan_env.core.actions import ACTION_NAMES
from gscan_env.core.official import THING_TYPES
from gscan_env.data.answers import NO_REFERENCE
from gscan_env.data.benchmark import Dialect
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
        return Example(command, agent, objects, grid_size, target, record.get("target_commands"))
    except KeyError as error:
        raise GscanError(f"the key {error} is missing") from None
    except (TypeError, AttributeError):
        raise GscanError(
            "its 'situation' is malformed: positions and objects must be JSON objects"
        ) from None


@cache
def _object_json(dialect: Dialect, code: int, row: int, column: int) -> str:
    shape, color, size = THING_TYPES[code - 1]
    return json.dumps(
        {
            "vector": dialect.vector(code),
            "position": {"row": str(row), "column": str(column)},
            "object": {"shape": shape, "color": color, "size": str(size)},
        }
    )


def _objects_json(table: Table, row: int, target_place: int) -> list[str]:
    """Return the target, then the objects that the clauses refer to, then all the others."""
    size = table.grid_size
    codes = table.cells[row].tobytes() + table.boxes[row].tobytes()
    references = [place for place in table.references[row].tolist() if place != NO_REFERENCE]
    first = [target_place, *references]
    others = [place for place, code in enumerate(codes) if code and place not in first]

    objects = []
    for place in first + others:
        object_row, object_column = divmod(place % size**2, size)  # Boxes follow the cells.
        objects.append(
            _object_json(table.benchmark.dialect, codes[place], object_row, object_column)
        )
    return objects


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
        '"carrying_object": null}'
    )


@lru_cache(_CACHED_ANSWERS)
def _joined_names(actions: bytes) -> str:
    return ",".join(ACTION_NAMES[action] for action in actions)


def actions_text(actions: np.ndarray) -> str:
    """Return a demonstration as files spell it, such as "turn left,walk"."""
    return _joined_names(actions.tobytes())
