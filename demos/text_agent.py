"""An agent that reads and writes text. Put a call to your language model in `answer`.

Usage: python demos/text_agent.py [EPISODES]
"""

import re
import sys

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
    if not (down or right):
        return "done"
    wanted = ("east" if right > 0 else "west") if right else ("south" if down > 0 else "north")
    turn = (HEADINGS.index(wanted) - HEADINGS.index(heading)) % 4
    return ["walk", "turn right", "turn left", "turn left"][turn]


simple = {"verb": "walk", "adverb": None, "size": None}
env = TextObservation(gym.make("gSCAN-v0", split="A", filter=simple))
episodes, matches = int(sys.argv[1]) if len(sys.argv) > 1 else 100, 0
for episode in range(episodes):
    prompt, info = env.reset(seed=episode)
    if episode == 0:
        print(prompt, end="\n\n")
    terminated = truncated = False
    while not (terminated or truncated):
        prompt, reward, terminated, truncated, info = env.step(answer(prompt))
    matches += info["exact_match"]
print(f"exact match in {matches} of {episodes} episodes")
