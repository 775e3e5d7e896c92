"""Teach the inducer a new adverb from two demonstrations, and see it used with another verb.

Usage: python demos/teach_an_adverb.py [FILE.gif]
"""

import sys

import gymnasium as gym
from PIL import Image

from gscan_agents.inducer import teach
from gscan_env import Example, Task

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
observation, info = env.reset(
    options={"example": Example("pull a big cylinder warily", (4, 1), objects)}
)
policy = rules.policy(Task.of(env.unwrapped.examples))
batch = {key: value[None] for key, value in observation.items()}
policy.reset(batch)
ended = False
while not ended:
    observation, _, terminated, truncated, info = env.step(policy.act(batch)[0])
    batch, ended = {key: value[None] for key, value in observation.items()}, terminated or truncated
print(f"{env.unwrapped.mission}: exact match {info['exact_match']}")

first, *rest = (Image.fromarray(frame) for frame in env.render())
first.save(
    sys.argv[1] if len(sys.argv) > 1 else "warily.gif",
    save_all=True,
    append_images=rest,
    duration=160,
    loop=0,
)
