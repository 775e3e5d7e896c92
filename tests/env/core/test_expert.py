from collections import deque

import gymnasium as gym
import numpy as np
import pytest
from reference_reward import (
    from_letters,
    gestures_of,
    moments,
    reference_verdict,
    routes_of,
    verb_and_program,
    walks_of,
)

from gscan_env import Action, Example, GscanError, Task
from gscan_env.core import expert
from gscan_env.data.meanings import style_of
from gscan_env.toolkit import Episodes

LEFT, RIGHT, WALK, PUSH, PULL, STAY, DONE = Action


def finish(env):
    actions = []
    while not actions or actions[-1] != DONE:
        actions.append(env.unwrapped.expert_action())
        *_, info = env.step(actions[-1])
    return actions, info


def strayed(examples, reward, max_steps, seed=0, most=25):
    """Return episodes in which the expert and random actions have taken turns for a while."""
    episodes = Episodes.on_each(examples, Task.of(examples, max_steps), reward)
    rng, count = np.random.default_rng(seed), len(examples)
    noise, calm_until = rng.choice([0.1, 0.3, 1.0], count), rng.integers(most, size=count)
    for step in range(most):
        is_random = (rng.random(count) < noise) & (step >= calm_until)
        actions = np.where(is_random, rng.integers(6, size=count), episodes.expert_actions())
        episodes.step(np.where(actions == DONE, STAY, actions))
    return episodes


@pytest.mark.parametrize("reward", ["exact", "goal", "command"])
def test_it_turns_back_and_finishes_a_push(reward):
    env = gym.make("gSCAN-v0", split="A", reward=reward)
    env.reset(options={"index": 8380})
    for action in (2, 1, 2, 3, 3, 0):
        env.step(action)
    actions, info = finish(env)
    assert actions == [1, 3, 3, 6]
    assert info["goal_reached"] and info["obeyed"]


def test_without_being_told_it_plans_the_demonstration(small_world):
    """Otherwise one observation would have two labels: one on the demonstration, and one off it."""
    examples = small_world.sample(200)
    for reward in ("command", "goal"):
        episodes = Episodes.on_each(examples, Task.of(examples), reward)
        episodes.states["on_demonstration"] = False
        for actions in examples.actions.padded(examples.lengths.max() + 1, DONE).T:
            assert episodes.expert_actions().tolist() == actions.tolist()
            episodes.step(actions)


@pytest.mark.parametrize(("reward", "success"), [("goal", "goal_reached"), ("command", "obeyed")])
@pytest.mark.parametrize("max_steps", [30, 1000])
def test_it_succeeds_exactly_where_it_says_so(small_world, reward, success, max_steps):
    examples = small_world.sample(300, seed=max_steps)
    episodes = strayed(examples, reward, max_steps)
    recoverable = episodes.recoverable()
    plans = [
        expert.remaining_actions(episodes[i], style_of(examples.commands, command))
        for i, command in enumerate(examples.command_ids)
    ]
    steps = episodes.states["steps"].copy()
    while not episodes.over.all():
        episodes.step(episodes.expert_actions())

    assert episodes.infos()[success].tolist() == recoverable.tolist()
    if max_steps == 1000:
        assert episodes.states["terminated"].all()
        assert recoverable.all() == (reward == "goal")
        # Planning afresh at every step takes as long as the first plan said.
        assert (episodes.states["steps"] - steps).tolist() == [len(plan) for plan in plans]
    else:
        assert 30 < recoverable.sum() < 295


def can_still_obey(example, verb, program, actions):
    """Search all sequences of further moves, each made with all its gestures."""
    routes = routes_of(example, program) if program.changes_route else None

    def with_owed_gestures(actions):
        poses = [pose for _, pose in moments(example, actions)]
        moves = [(a, pose.heading) for a, pose in zip(actions, poses, strict=False) if 2 <= a <= 4]
        return actions + from_letters(gestures_of(program, *moves[-1])[1] if moves else "")

    frontier, seen = deque([with_owed_gestures(actions)]), set()
    while frontier:
        actions = frontier.popleft()
        if reference_verdict(example, verb, program, actions)[0]:
            return True
        states = moments(example, actions)
        cells, pose = states[-1]
        walks = walks_of(example, actions) if routes else []
        if routes and not any(route[: len(walks)] == walks for route in routes):
            continue
        if (key := (cells.tobytes(), pose[:2], tuple(walks))) in seen:
            continue
        seen.add(key)

        # Moving anything but the target disobeys, so those moves need not be searched.
        first_cells = states[0][0].copy()
        first_cells[example.target] = 0
        on_target = cells[pose[:2]] != first_cells[pose[:2]]
        for heading in range(4):
            frontier.append(actions + program.perform([(heading, WALK)], pose.heading))
            if on_target and verb != "walk":
                for count in range(1, 7):
                    pushes = [(heading, example.world.verbs_by_name[verb].action)] * count
                    whole = actions + program.perform(pushes, pose.heading)
                    if reference_verdict(example, verb, program, whole)[0]:
                        return True
    return False


def test_it_obeys_wherever_a_search_can(small_world):
    examples = small_world.sample(120)
    episodes = strayed(examples, "command", 1000, most=10)
    recoverable, taken = episodes.recoverable(), episodes.actions_taken()
    for i, example in enumerate(examples):
        verb, program = verb_and_program(examples, i)
        found = can_still_obey(example, verb, program, taken[i].tolist())
        assert recoverable[i] == found, (example, taken[i])
    assert 20 < recoverable.sum() < 100


def test_it_sorts_out_objects_that_have_changed_places():
    objects = [("circle", "red", 1, 0, 1), ("square", "blue", 1, 0, 2)]
    env = gym.make("gSCAN-v0", reward="goal")
    env.reset(options={"example": Example("walk to a circle", (0, 0), objects)})
    for action in from_letters("W RP LLW RW LLP LW LP LP"):
        env.step(action)
    assert [thing.shape for thing in env.unwrapped.objects] == ["square", "circle"]
    assert [thing[3:] for thing in env.unwrapped.objects] == [(0, 1), (0, 2)]
    assert env.unwrapped.recoverable
    assert finish(env)[1]["goal_reached"]


def test_under_goal_it_drops_the_manner_when_time_is_short():
    env = gym.make("gSCAN-v0", reward="goal", max_steps=17)
    scene = Example("walk to a circle while spinning", (0, 0), [("circle", "red", 1, 0, 3)])
    env.reset(options={"example": scene})
    for _ in range(13):
        env.step(STAY)
    assert finish(env)[0] == [WALK, WALK, WALK, DONE]


def test_equal_observations_get_equal_labels(small_world):
    one = small_world.filter(verb="push", adverb=None).sample(5)
    for i in range(len(one)):
        examples = one[np.full(300, i)]
        episodes, labels = Episodes.on_each(examples, Task.of(examples)), {}
        rng = np.random.default_rng(i)
        for _ in range(14):
            observation, actions = episodes.observe(), episodes.expert_actions()
            for j in np.flatnonzero(~episodes.over & ~episodes.states["moved_wrongly"]):
                key = observation["grid"][j].tobytes(), observation["history"][j].tobytes()
                assert labels.setdefault(key, actions[j]) == actions[j]
            episodes.step(np.where(rng.random(300) < 0.2, rng.choice([0, 1, 5], 300), actions))


def test_it_raises_where_it_cannot_know():
    objects = [("circle", "red", 1, 0, 2)]
    scene = Example("dance to a circle", (0, 0), objects, target=(0, 2), actions=["stay", "walk"])
    env = gym.make("gSCAN-v0", dataset=[scene])
    env.reset()
    assert env.unwrapped.expert_action() == STAY
    env.step(WALK)
    with pytest.raises(GscanError, match="does not know this command's verb"):
        env.unwrapped.expert_action()
