"""One example as the benchmarks' authors spell it in JSON."""

import json
from functools import cache, lru_cache
from typing import Any

import numpy as np

from gscan_env.core.world import ACTION_NAMES, THING_TYPES
from gscan_env.data.benchmark import Dialect
from gscan_env.data.scene import Scene, make_scene
from gscan_env.data.storage import Table
from gscan_env.utils.errors import GscanError, brief

DENSE = (
    "this is the dense form (parsed_dataset.txt, or one split of it) that the authors' scripts "
    "make from a dataset.txt, and it has lost the objects' names. Give the dataset.txt itself"
)


def parse_record(record: Any, grid_size: Any = None) -> Scene:
    """`grid_size` serves where the situation has none. `vector` is ignored: its order varies."""
    if not isinstance(record, dict):
        raise GscanError(f"an example is a JSON object, not {brief(record)}")
    try:
        situation = record["situation"]
        if isinstance(situation, list):
            raise GscanError(DENSE)
        placed, agent = situation["placed_objects"], situation["agent_position"]
        objects = []
        for thing in placed.values() if isinstance(placed, dict) else placed:
            kind, place = thing["object"], thing["position"]
            objects.append(
                (kind["shape"], kind["color"], kind["size"], place["row"], place["column"])
            )
        target = situation.get("target_object")
        cell = target["position"] if target and target != "None" else None
        return make_scene(
            record["command"],
            situation["grid_size"] if grid_size is None else situation.get("grid_size", grid_size),
            (agent["row"], agent["column"], situation.get("agent_direction", 0)),
            objects,
            None if cell is None else (cell["row"], cell["column"]),
            record.get("target_commands"),
        )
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


def situation_json(table: Table, row: int) -> str:
    """Put together as text: through dictionaries, writing a data set takes several times longer."""
    fact, size = table.facts[row], table.grid_size
    agent_row, agent_column, heading = fact["agent"].tolist()
    target_row, target_column = fact["target"].tolist()
    codes = table.cells[row].tobytes() + table.boxes[row].tobytes()
    first = [
        target_row * size + target_column,
        *(p for p in table.references[row].tolist() if p >= 0),
    ]
    places = first + [place for place, code in enumerate(codes) if code and place not in first]
    dialect, area = table.benchmark.dialect, size * size
    objects = [_object_json(dialect, codes[p], *divmod(p % area, size)) for p in places]
    placed = ", ".join([f'"{i}": {text}' for i, text in enumerate(objects)])
    down, right = target_row - agent_row, target_column - agent_column
    direction = "n" * (down < 0) + "s" * (down > 0) + "e" * (right > 0) + "w" * (right < 0)
    return (
        f'{{"grid_size": {size}, '
        f'"agent_position": {{"row": "{agent_row}", "column": "{agent_column}"}}, '
        f'"agent_direction": {heading}, "target_object": {objects[0]}, '
        f'"distance_to_target": "{abs(down) + abs(right)}", "direction_to_target": "{direction}", '
        f'"placed_objects": {{{placed}}}, "carrying_object": null}}'
    )


@lru_cache(maxsize=1 << 14)
def _joined_names(actions: bytes) -> str:
    return ",".join(ACTION_NAMES[action] for action in actions)


def actions_text(actions: np.ndarray) -> str:
    return _joined_names(actions.tobytes())
