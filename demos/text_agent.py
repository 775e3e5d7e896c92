"""An agent that reads and writes text. Put a call to your language model in `answer`."""

import argparse
import re

import gymnasium as gym

from gscan_env.wrappers import TextObservation

HEADINGS = ["east", "south", "west", "north"]
PLACE = r", (\d+)\w\w row, column (\d+)"


def answer(prompt):
    """A few rules in place of a model: walk to the first object that fits the command's phrase."""
    phrase = re.search(r"walk to a (.*)\.", prompt)[1]
    heading, *agent = re.search(r"facing (\w+)" + PLACE, prompt).groups()
    target = re.search(phrase + PLACE, prompt).groups()
    down, right = (int(there) - int(here) for there, here in zip(target, agent, strict=True))

    # The demonstrations walk along the row first, and then along the column.
    if right != 0:
        wanted = "east" if right > 0 else "west"
    elif down != 0:
        wanted = "south" if down > 0 else "north"
    else:
        return "done"

    if wanted == heading:
        return "walk"
    right_turns = (HEADINGS.index(wanted) - HEADINGS.index(heading)) % len(HEADINGS)
    return "turn right" if right_turns == 1 else "turn left"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("episodes", nargs="?", type=int, default=100)
episodes = parser.parse_args().episodes

simple = {"verb": "walk", "adverb": None, "size": None}
env = TextObservation(gym.make("gSCAN-v0", split="A", filter=simple))
matches = 0
for episode in range(episodes):
    prompt, info = env.reset(seed=episode)
    if episode == 0:
        print(prompt, end="\n\n")
    terminated = truncated = False
    while not (terminated or truncated):
        prompt, reward, terminated, truncated, info = env.step(answer(prompt))
    matches += info["exact_match"]
print(f"exact match in {matches} of {episodes} episodes")
