import gymnasium as gym
import numpy as np
import pytest
from reference_reward import from_letters, reference_verdict, verb_and_program

import gscan_env
from gscan_env import Action, Example, GscanError, Task
from gscan_env.toolkit import Episodes

OBJECTS = [("circle", "red", 1, 2, 2), ("square", "blue", 1, 1, 0)]


def verdict(command, letters, objects=OBJECTS):
    env = gym.make("gSCAN-v0", reward="command")
    env.reset(options={"example": Example(command, (0, 0), objects)})
    *before, (_, reward, _, _, info) = [env.step(a) for a in [*from_letters(letters), Action.DONE]]
    assert not any(step[1] or step[4]["obeyed"] for step in before)
    assert info["is_success"] == info["obeyed"]
    return info["obeyed"], pytest.approx(reward)


@pytest.mark.parametrize(
    ("command", "letters", "obeyed", "reward"),
    [
        ("walk to a circle", "WWRWW", True, 1),
        ("walk to a circle", "RWWLWW", True, 6 / 7),
        ("walk to a circle", "WWRW", False, 0),
        ("walk to a circle", "WWRWW PQ", False, 0),
        ("walk to a circle", "RW PQ WLWW", False, 0),
        ("push a circle", "RWWLWW PPP", True, 9 / 10),
        ("push a circle", "WWRWW PP", False, 0),
        ("push a circle", "WWRWW QQ", False, 0),
        ("push a circle", "WWRWW P L PPP", False, 0),
        ("pull a circle", "WWRWW QQ", True, 1),
        ("walk to a circle hesitantly", "WS WS RWS WS", True, 1),
        ("walk to a circle hesitantly", "WS WRS WS WS", True, 1),
        ("walk to a circle hesitantly", "WSS W RW W", False, 1 / 4),
        ("walk to a circle while spinning", "LLLLW LLLLW RLLLLW LLLLW", True, 1),
        ("walk to a circle while spinning", "LLSLLW W RW W", False, 2 / 16),
        ("walk to a circle cautiously", "LRRLW LRRLW RLRRLSW LRRLW", True, 22 / 23),
        ("walk to a circle cautiously", "LRRLW LRRLW LRRLRW LRRLW", False, 14 / 16),
        ("walk to a circle while zigzagging", "W RW LW RW", True, 1),
        ("walk to a circle while zigzagging", "RW LW RW LW", True, 8 / 9),
        ("walk to a circle while zigzagging", "W RW W LW", False, 2 / 4),
        ("walk to a circle while zigzagging", "W RW LW RW W LLW", False, 4 / 6 * 8 / 12),
    ],
)
def test_what_obeys_a_command(command, letters, obeyed, reward):
    assert verdict(command, letters) == (obeyed, reward)


def test_facing_a_wall_avoids_a_push_only_where_the_demonstration_makes_none():
    assert verdict("push a circle", "WW L", [("circle", "red", 1, 0, 2)]) == (False, 0)
    at_the_edge = [("circle", "red", 1, 0, 5)]
    assert verdict("push a circle", "WWWWW L", at_the_edge) == (True, 6 / 7)
    assert verdict("push a circle", "WWWWW R PPPPP", at_the_edge) == (True, 6 / 12)


def test_goal_is_still_paid_without_the_adverb_and_obeyed_is_told_under_every_reward():
    for reward in ("exact", "goal"):
        env = gym.make("gSCAN-v0", reward=reward)
        env.reset(options={"example": Example("walk to a circle hesitantly", (0, 0), OBJECTS)})
        infos = [env.step(action)[4] for action in [*from_letters("WWRWW"), Action.DONE]]
        assert (infos[-1]["goal_reached"], infos[-1]["obeyed"]) == (True, False)


@pytest.mark.parametrize(
    "arguments",
    [
        {"resampling": 1, "extra_adverbs": 40, "per_adverb": 200, "adverb_sampler": "original"},
        {"resampling": 1, "exam": 1},
        {"resampling": 1, "rewired": 0},
        {"resampling": 1, "rewired": 1},
        {"dataset": "spatial", "resampling": 1},
        {"dataset": "reascan", "resampling": 1},
    ],
)
def test_every_demonstration_obeys_its_command(arguments):
    data = gscan_env.load(**arguments)
    for examples in (data[name].sample(3000) for name in data if len(data[name])):
        # An exact match is paid without being judged. One stay at the start makes it be judged.
        task = Task.of(examples, data.table.longest_answer + 2)
        judged, exact = (Episodes.on_each(examples, task, "command") for _ in range(2))
        judged.step(np.full(len(examples), Action.STAY))
        for actions in examples.actions.padded(examples.lengths.max() + 1, Action.DONE).T:
            judged.step(actions)
            exact.step(actions)
        assert judged.infos()["obeyed"].all()
        assert (exact.states["command_reward"] == 1).all()


def test_the_compiled_reward_agrees_with_a_plain_one(small_world):
    examples, rng = small_world.sample(1500), np.random.default_rng(0)
    episodes = Episodes.on_each(examples, Task.of(examples, 400), "command")
    # The expert with some noise ends on the target, where the verdict is hard.
    noise = rng.choice([0.03, 0.1, 0.3], len(examples))
    rewards = np.zeros(len(examples))
    while not episodes.over.all():
        random_actions = rng.choice(6, len(examples), p=[0.25, 0.25, 0.2, 0.05, 0.05, 0.2])
        is_random = (rng.random(len(examples)) < noise) & (episodes.states["steps"] < 30)
        rewards += episodes.step(np.where(is_random, random_actions, episodes.expert_actions()))

    obeyed, taken = episodes.infos()["obeyed"], episodes.actions_taken()
    for i, example in enumerate(examples):
        expected = reference_verdict(example, *verb_and_program(examples, i), taken[i].tolist())
        assert (obeyed[i], rewards[i]) == pytest.approx(expected), (example, taken[i])
    partly = ~obeyed & (rewards > 0)
    assert min(obeyed.sum(), partly.sum(), (rewards == 0).sum()) > 20


def test_a_command_with_an_unknown_verb_cannot_be_judged():
    scene = Example("dance to a circle", (0, 0), OBJECTS, target=(2, 2), actions=["stay", "walk"])
    for make in (gym.make, gym.make_vec):
        with pytest.raises(GscanError, match="cannot judge 'dance to a circle'"):
            make("gSCAN-v0", dataset=[scene], reward="command")


def test_rollouts_report_obedience(data):
    class Dawdler(gscan_env.Planner):
        def plan(self, observation):
            return [[Action.STAY, *example.actions] for example in examples]

    examples = data["H"].sample(20)
    rollouts = gscan_env.roll_out(Dawdler(), examples)
    assert rollouts.obeyed.all() and not rollouts.exact_match.any()
    assert rollouts.command_reward == pytest.approx((examples.lengths + 1) / (examples.lengths + 2))
