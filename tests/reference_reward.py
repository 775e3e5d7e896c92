"""The `command` reward once more, straight from the manual's words, to hold the real one to.

It shares only the rules of movement with the package. It works on texts and tries every way of
placing the gestures, so it is slow.
"""

import itertools

import numpy as np

from gscan_env import Action
from gscan_env.core.rules import replay
from gscan_env.data.example import layers_of

LETTERS = "LRWPQS"
SYMBOLS = {"turn_left": "L", "turn_right": "R", "stay": "S"}
COMPASS = ["East", "South", "West", "North"]
STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def from_letters(letters):
    return [Action(LETTERS.index(letter)) for letter in letters.replace(" ", "")]


def moments(example, actions):
    cells, _ = layers_of(example)
    return replay(cells, example.agent, actions)


def verb_is_right(example, verb, actions):
    states, target, moves = moments(example, actions), tuple(example.target), []
    definition = example.world.verbs_by_name[verb]
    for action, ((cells, pose), (next_cells, next_pose)) in zip(
        actions, itertools.pairwise(states), strict=True
    ):
        if not np.array_equal(cells, next_cells):
            if pose[:2] != target:
                return False
            target = next_pose[:2]
            moves.append((action, target[0] - pose[0], target[1] - pose[1]))

    cells, pose = states[-1]
    if pose[:2] != target or len(set(moves)) > 1:
        return False
    if not moves:
        return verb == "walk" or np.array_equal(moments(example, example.actions)[-1][0], cells)
    action, down, right = moves[0]
    if action != definition.action or len(moves) > (definition.cells or len(cells)):
        return False
    walled = np.pad(cells, 1, constant_values=1)
    is_blocked = walled[1 + pose.row + down, 1 + pose.column + right] != 0
    return is_blocked or len(moves) == definition.cells


def walks_of(example, actions):
    poses = [pose for _, pose in moments(example, actions)]
    return [pose.heading for pose, a in zip(poses, actions, strict=False) if a == Action.WALK]


def routes_of(example, program):
    route = walks_of(example, example.actions)
    swapped = {tuple(COMPASS.index(symbol) for symbol in rule.left) for rule in program.rules}
    if tuple(route[:2]) not in swapped or program.type != "zigzag":
        return [route]
    first, second = route[:2]
    pairs = min(route.count(first), route.count(second))
    return [route, [second, first] * pairs + route[2 * pairs :]]


def route_share(example, program, actions):
    walks, shares = walks_of(example, actions), []
    for route in routes_of(example, program):
        right = max(n for n in range(len(route) + 1) if walks[:n] == route[:n])
        whole = len(route) if right < len(route) else len(walks)
        shares.append(right / whole if whole else 1)
    return max(shares)


def gestures_of(program, action, heading):
    names = {Action(action).name.lower(), COMPASS[heading] if action == Action.WALK else None}
    for (symbol, *_), right in program.rules:
        if symbol in names:
            text = "".join(SYMBOLS.get(each, "|") for each in right)
            return tuple(text.split("|"))
    return "", ""


def most_in_gap(gap, after, before, cautious):
    def places(run):
        return [
            range(start, start + length)
            for length in range(1, len(run) + 1)
            for start in range(len(gap))
            if gap[start : start + length] == run[:length]
        ]

    befores = [p for p in places(before) if not (cautious and set(gap[p.stop :]) & set("LR"))]
    pairs = itertools.product([(), *places(after)], [(), *befores])
    return max(len(a) + len(b) for a, b in pairs if not set(a) & set(b))


def gesture_share(example, program, actions):
    poses = [pose for _, pose in moments(example, actions)]
    made = required = 0
    gap = owed = ""
    for action, pose in zip(actions, poses, strict=False):
        if LETTERS[action] in "LRS":
            gap += LETTERS[action]
            continue
        before, after = gestures_of(program, action, pose.heading)
        made += most_in_gap(gap, owed, before, program.type == "cautious")
        required += len(before) + len(after)
        gap, owed = "", after
    made += most_in_gap(gap, owed, "", False)
    return made / required if required else 1


def reference_verdict(example, verb, program, actions):
    """Return whether these actions, followed by DONE, obey the command, and their reward."""
    if not verb_is_right(example, verb, actions):
        return False, 0
    if program.type in ("zigzag", "detour"):
        share = route_share(example, program, actions)
    else:
        share = gesture_share(example, program, actions)
    return share == 1, share * min(1, (len(example.actions) + 1) / (len(actions) + 1))


def verb_and_program(examples, i):
    command = examples.commands.outlines[examples.command_ids[i]]
    return command.verb, examples.commands.language.program(command.adverb)
