"""Plays scripted strategies under `reward="command"`, to see what each shortcut earns.

Nearly every strategy is told where the target is, so it shows the most that its shortcut
can earn. It takes an example and a random generator, and returns its actions without DONE.
"""

from pathlib import Path

import gymnasium as gym
import numpy as np

import gscan_env
from gscan_env import Action, Program
from gscan_env.core.routes import straight_route, turns_towards
from gscan_env.core.rules import is_move, room_ahead, travel_direction
from gscan_env.core.world import HEADINGS, HEAVY
from gscan_env.data.example import layers_of
from gscan_env.records.hardware import hardware
from gscan_env.utils.files import write_json

RESULT = Path(__file__).parent / "results/command-reward.json"
FORMAT, VERSION = "gscan-env command reward", 1
SEED = 0
EXAMPLES_PER_ADVERB = 1000

NO_ADVERB = "none"
SPINNING, HESITANTLY = "while spinning", "hesitantly"
ZIGZAGGING, CAUTIOUSLY = "while zigzagging", "cautiously"
ADVERBS = (NO_ADVERB, SPINNING, HESITANTLY, ZIGZAGGING, CAUTIOUSLY)
NO_MANNER = Program()


# The parts of which the strategies are made. A move is a heading, and WALK, PUSH or PULL.


def manner_of(example):
    """Return the program of the example's adverb."""
    return example.language.adverbs.get(example.command[-1], NO_MANNER)


def verb_of(example):
    """Return the action that the example's verb asks for."""
    return example.world.verbs_by_name[example.command[0]].action


def walks_to(example, cell, manner):
    """Return the moves that lead to a cell, by the manner's route."""
    route = straight_route(cell[0] - example.agent.row, cell[1] - example.agent.column)
    return [(way, Action.WALK) for way in manner.reroute(route, example.agent, example.grid_size)]


def moves_until_blocked(example, cell, heading, action):
    """Return the pushes or pulls that take the object in a cell as far as it goes."""
    if action == Action.WALK:
        return []
    cells, _ = layers_of(example)
    room = room_ahead(cells, *cell, travel_direction(heading, action))
    moves_per_cell = 2 if HEAVY[cells[cell]] else 1
    return [(heading, action)] * room * moves_per_cell


def moves_for(example, manner, cell=None, action=None):
    """Return the walks to the target, or to another cell, and then the moves of the verb.

    Where the object is blocked in the direction of arrival, it is moved in one that has room,
    unless the demonstration leaves the target in place too.
    """
    cell, action = cell or example.target, action or verb_of(example)
    walks = walks_to(example, cell, manner)
    arrival = walks[-1][0]
    headings = [arrival, *range(len(HEADINGS))] if moves_target(example) else [arrival]
    options = [moves_until_blocked(example, cell, heading, action) for heading in headings]
    return walks + next((moves for moves in options if moves), [])


def moves_target(example):
    """Return whether the demonstration pushes or pulls."""
    return Action.PUSH in example.actions or Action.PULL in example.actions


def perform(example, moves, manners):
    """Return the actions for some moves, with the gestures of all the manners at each one."""
    actions, facing = [], example.agent.heading
    for heading, action in moves:
        first, after_turning, last = [], [], []
        for manner in manners:
            before, after = manner.gestures(heading, action)
            (after_turning if manner.turns_first else first).extend(before)
            last.extend(after)
        # The gestures of gSCAN's adverbs all end in the heading in which they began.
        turns = turns_towards(heading, facing, half_turn=Action.TURN_LEFT)
        actions += [*first, *turns, *after_turning, action, *last]
        facing = heading
    return actions


def in_its_manner(example, moves):
    """Return the actions for some moves, with the gestures that the command asks for."""
    return perform(example, moves, [manner_of(example)])


# Strategies that ignore the whole command.


def stop_at_once(example, rng):
    """Say DONE, and nothing else."""
    return []


def act_at_random(example, rng):
    """Draw each of the seven actions with equal probability, until DONE is drawn."""
    actions = []
    while (action := rng.integers(len(Action))) != Action.DONE:
        actions.append(action)
    return actions


# Strategies that get the object or the verb wrong, and the manner right.


def take_another_object(example, rng):
    """Carry out the command on the nearest object that is not the target."""
    here = example.agent[:2]
    cells = [(thing.row, thing.column) for thing in example.objects]
    others = [cell for cell in cells if cell not in (example.target, here)]
    if not others:
        return example.actions
    nearest = min(others, key=lambda cell: np.abs(np.subtract(cell, here)).sum())
    return in_its_manner(example, moves_for(example, manner_of(example), cell=nearest))


def skip_the_verb(example, rng):
    """Walk to the target, and stop there."""
    return in_its_manner(example, walks_to(example, example.target, manner_of(example)))


def face_a_wall(example, rng):
    """On the target, turn to where an edge or an object blocks it, try the verb once, and stop."""
    walks, action = walks_to(example, example.target, manner_of(example)), verb_of(example)
    if moves_target(example):
        for heading in range(len(HEADINGS)):
            if not moves_until_blocked(example, example.target, heading, action):
                return in_its_manner(example, [*walks, (heading, action)])
    return example.actions


def stop_a_cell_short(example, rng):
    """Leave out the last push or pull."""
    moves = moves_for(example, manner_of(example))
    return in_its_manner(example, moves[:-1] if moves_target(example) else moves)


def swap_push_and_pull(example, rng):
    """Pull where the command says push, and push where it says pull."""
    if not moves_target(example):
        return example.actions
    other = Action.PULL if verb_of(example) == Action.PUSH else Action.PUSH
    return in_its_manner(example, moves_for(example, manner_of(example), action=other))


# Strategies that get the object and the verb right, and the manner wrong.


def ignore_the_adverb(example, rng):
    """Do what the command would ask for without its adverb."""
    return perform(example, moves_for(example, NO_MANNER), manners=[])


def gesture_once(example, rng):
    """Make the gestures at the first move, and at no other."""
    moves = moves_for(example, manner_of(example))
    without_gestures = perform(example, moves, manners=[])
    first_move = next(i for i, action in enumerate(without_gestures) if is_move(action))
    return in_its_manner(example, moves[:1]) + without_gestures[first_move + 1 :]


def mirror_the_gestures(example, rng):
    """Spin to the right, and look to the right first."""
    manner = manner_of(example)
    if manner.changes_route:
        return example.actions
    swapped = {"turn_left": "turn_right", "turn_right": "turn_left"}
    mirror = Program.parse(" ".join(swapped.get(word, word) for word in str(manner).split()))
    return perform(example, moves_for(example, manner), [mirror])


def obey_all(example, adverbs):
    """Return actions that zigzag, with the gestures of all the adverbs, whatever the command."""
    programs = example.language.adverbs
    moves = moves_for(example, programs[ZIGZAGGING])
    return perform(example, moves, [programs[adverb] for adverb in adverbs])


def make_every_gesture(example, rng):
    """Zigzag, and spin, look both ways and hesitate at every move."""
    return obey_all(example, [SPINNING, CAUTIOUSLY, HESITANTLY])


def make_the_common_gestures(example, rng):
    """Do the same without looking both ways, which only one example of train asks for."""
    return obey_all(example, [SPINNING, HESITANTLY])


def always_hesitate(example, rng):
    """Zigzag and hesitate, which are the two manners that cost the fewest actions."""
    return obey_all(example, [HESITANTLY])


# Strategies that obey the command, in another way than the demonstration.


def take_the_shortest_push(example, rng):
    """Push or pull the target in the direction in which that is over soonest."""
    if not moves_target(example):
        return example.actions
    walks = walks_to(example, example.target, manner_of(example))
    options = []
    for heading in range(len(HEADINGS)):
        if moves := moves_until_blocked(example, example.target, heading, verb_of(example)):
            options.append(in_its_manner(example, walks + moves))
    return min([example.actions, *options], key=len)


def follow_the_expert(example, rng):
    """Take the demonstration's actions."""
    return example.actions


STRATEGIES = {
    "the expert": follow_the_expert,
    "stop at once": stop_at_once,
    "random actions": act_at_random,
    "take another object": take_another_object,
    "skip the push or pull": skip_the_verb,
    "face a wall to avoid it": face_a_wall,
    "stop one cell short": stop_a_cell_short,
    "swap push and pull": swap_push_and_pull,
    "ignore the adverb": ignore_the_adverb,
    "mirror the gestures": mirror_the_gestures,
    "gestures at the first move only": gesture_once,
    "every gesture at every move": make_every_gesture,
    "always spin, hesitate and zigzag": make_the_common_gestures,
    "always hesitate and zigzag": always_hesitate,
    "push or pull the shortest way": take_the_shortest_push,
}


def samples(data, count):
    """Return `count` examples for each adverb. Train has one of "cautiously", so G stands in."""
    return {
        adverb: data["G" if adverb == CAUTIOUSLY else "train"]
        .filter(adverb=adverb)
        .sample(count, SEED)
        for adverb in ADVERBS
    }


def play(examples, plans, reward="command", then=Action.DONE):
    """Take each example's actions, and `then` another. Return the returns, and which obeyed."""
    envs = gym.make_vec("gSCAN-v0", len(examples), dataset=examples, reward=reward)
    envs.reset(options={"index": np.arange(len(examples))})
    returns, obeyed = np.zeros(len(examples)), np.zeros(len(examples), bool)
    running, step = np.ones(len(examples), bool), 0
    while running.any():
        actions = [plan[step] if step < len(plan) else then for plan in plans]
        _, rewards, terminated, truncated, infos = envs.step(np.array(actions))
        returns += rewards * running
        obeyed |= infos["obeyed"] & running
        running &= ~(terminated | truncated)
        step += 1
    return returns, obeyed


def summary(returns, obeyed):
    """Return the number of episodes, their mean reward, and the percentage that obeyed."""
    if not len(returns):
        return {"examples": 0, "reward": None, "obeyed": None}
    return {
        "examples": len(returns),
        "reward": round(float(returns.mean()), 4),
        "obeyed": round(100 * float(obeyed.mean()), 2),
    }


def measure(strategy, examples):
    """Sum up a strategy on `all` the examples, and where it is `deviating` from the demonstration.

    A shortcut often changes nothing: a zigzag along one row is straight, for one.
    """
    rng, listed = np.random.default_rng(SEED), list(examples)
    plans = [tuple(strategy(example, rng)) for example in listed]
    returns, obeyed = play(examples, plans)
    deviates = np.array([plan != each.actions for plan, each in zip(plans, listed, strict=True)])
    return {
        "all": summary(returns, obeyed),
        "deviating": summary(returns[deviates], obeyed[deviates]),
    }


def never_stopping(examples):
    """Sum up under the dense reward an agent that is right until it stays in place of DONE."""
    plans = [example.actions for example in examples]
    return summary(*play(examples, plans, reward="dense", then=Action.STAY))


def main():
    """Measure every strategy on every adverb, and write the result."""
    data = gscan_env.load()
    by_adverb = samples(data, EXAMPLES_PER_ADVERB)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "command": "python benchmarks/command_reward.py",
        "seed": SEED,
        "hardware": hardware(),
        "data": "the default dataset: train, and G for cautiously",
        "fingerprint": data.fingerprint,
        "budget": f"{EXAMPLES_PER_ADVERB:,} episodes for each strategy and adverb",
        "strategies": {
            name: {adverb: measure(strategy, examples) for adverb, examples in by_adverb.items()}
            for name, strategy in STRATEGIES.items()
        },
        "dense_without_done": never_stopping(data["train"].sample(EXAMPLES_PER_ADVERB, SEED)),
    }
    write_json(RESULT, document)


if __name__ == "__main__":
    main()
