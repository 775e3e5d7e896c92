"""One example as the benchmark's authors spell it in JSON."""

import json
from functools import cache, lru_cache
from typing import Any

import numpy as np

from gscan_env.data.example import Scene, make_scene
from gscan_env.data.table import Table
from gscan_env.errors import GscanError, brief
from gscan_env.language.commands import Language
from gscan_env.world.state import ACTION_NAMES, AGENT_CHANNEL, KINDS, OBJECT_BITS

REASCAN = (
    "this is a ReaSCAN file, which is not supported: its boxes span several cells. "
    "Use a gSCAN dataset.txt"
)


def parse_record(record: Any, grid_size: Any = None) -> Scene:
    """`grid_size` serves where the situation has none. `vector` is ignored: its order varies."""
    if not isinstance(record, dict):
        raise GscanError(f"an example is a JSON object, not {brief(record)}")
    if "grammer_pattern" in record:  # ReaSCAN's spelling
        raise GscanError(REASCAN)
    try:
        situation = record["situation"]
        placed, agent = situation["placed_objects"], situation["agent_position"]
        objects = []
        for thing in placed.values() if isinstance(placed, dict) else placed:
            kind, place = thing["object"], thing["position"]
            if kind["shape"] == "box":
                raise GscanError(REASCAN)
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
def _object_json(code: int, row: int, column: int) -> str:
    shape, color, size = KINDS[code - 1]
    return json.dumps(
        {
            "vector": "".join(map(str, OBJECT_BITS[code, :AGENT_CHANNEL])),
            "position": {"row": str(row), "column": str(column)},
            "object": {"shape": shape, "color": color, "size": str(size)},
        }
    )


def situation_json(table: Table, row: int) -> str:
    """Put together as text: through dictionaries, writing a data set takes several times longer."""
    fact, size = table.facts[row], table.grid_size
    agent_row, agent_column, heading = fact["agent"].tolist()
    target_row, target_column = fact["target"].tolist()
    codes, first = table.cells[row].tobytes(), target_row * size + target_column
    places = [first, *(place for place, code in enumerate(codes) if code and place != first)]
    objects = [_object_json(codes[place], *divmod(place, size)) for place in places]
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


def derivation(language: Language, words: tuple[str, ...]) -> str:
    """The parse in the authors' notation: grammar rules, then words. Empty outside the grammar."""
    command = language.outline(words)
    if sorted(command.words) != sorted(language.to_english(words)) or not command.shape:
        return ""
    walks = command.verb == "walk"
    noun_at = len(words) - 1 - bool(command.adverb)
    adjectives = words[2 + walks : noun_at]
    rules = ["NP -> NN", *["NP -> JJ NP"] * len(adjectives), "DP -> 'a' NP"]
    rules += ["VP -> VV_intrans 'to' DP" if walks else "VP -> VV_trans DP"]
    rules += ["VP -> VP RB"] * bool(command.adverb) + ["ROOT -> VP"]
    notes = {0: f"VV_{'in' * walks}transitive -> {words[0]}", noun_at: f"NN -> {words[noun_at]}"}
    if adjectives:
        notes[2 + walks] = ":".join(f"JJ -> {word}" for word in reversed(adjectives))
    if command.adverb:
        notes[noun_at + 1] = f"RB -> {words[-1]}"
    entries = [f"T:{w},NT:{notes[i]}" if i in notes else f"T:{w}" for i, w in enumerate(words)]
    return ",".join(rules) + ";" + ",".join(entries)
