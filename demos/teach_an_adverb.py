"""Teach the inducer a new adverb from two demonstrations, and see it used with another verb."""

import argparse

import gymnasium as gym
from PIL import Image

from gscan_agents.inducer import teach
from gscan_env import Example, Task

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", nargs="?", default="warily.gif", help="for the animation")
arguments = parser.parse_args()

# "warily": wait, glance to the right and back, then move.
glance = "stay,turn right,turn left"
rules = teach(
    "inducer",
    [
        Example(
            "walk to a circle warily",
            (0, 0),
            [("circle", "red", 1, 0, 2)],
            actions=f"{glance},walk,{glance},walk",
        ),
        Example(
            "walk to a square warily",
            (0, 0),
            [("square", "blue", 2, 1, 0)],
            actions=f"turn right,{glance},walk",
        ),
    ],
)
print("warily:", rules.adverbs["warily"])

# The scene's own answer comes from the program that we had in mind; the agent never sees it.
env = gym.make(
    "gSCAN-v0",
    adverbs={"warily": "move -> stay turn_right turn_left move"},
    render_mode="rgb_array_list",
)
objects = [
    ("cylinder", "green", 3, 2, 3),
    ("cylinder", "green", 1, 4, 4),
    ("circle", "red", 2, 5, 3),
]
scene = Example("pull a big cylinder warily", agent=(4, 1), objects=objects)
observation, info = env.reset(options={"example": scene})


def batch_of_one(observation):
    """A policy acts on batches, so each part gets a first axis."""
    return {key: part[None] for key, part in observation.items()}


policy = rules.policy(Task.of(env.unwrapped.examples))
policy.reset(batch_of_one(observation))
terminated = truncated = False
while not (terminated or truncated):
    action = policy.act(batch_of_one(observation))[0]
    observation, _, terminated, truncated, info = env.step(action)
print(f"{env.unwrapped.mission}: exact match {info['exact_match']}")

first, *rest = (Image.fromarray(frame) for frame in env.render())
first.save(arguments.path, save_all=True, append_images=rest, duration=160, loop=0)
