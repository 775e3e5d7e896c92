"""Where does an agent go when it cannot see? Rolls the blind baseline out on red squares."""

import argparse
from pathlib import Path

import gscan_env
from gscan_agents import load_agent

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="for the two figures")
parser.add_argument("examples", nargs="?", type=int, help="the size of a sample; by default all")
parser.add_argument("agent", nargs="?", default="seq2seq-blind")
arguments = parser.parse_args()
folder, agent = arguments.folder, arguments.agent

data = gscan_env.load()
examples = data["red_squares"].sample(arguments.examples)
rollouts = gscan_env.roll_out(load_agent(agent, data), examples)

bumped = rollouts.traces["bumps"] > 0
print(f"It walks into a wall in {bumped.mean():.1%} of episodes.")
gscan_env.save_figure(gscan_env.plot_endings(rollouts, title=agent), folder / "endings.png")
gscan_env.save_figure(gscan_env.plot_paths(rollouts, title=agent), folder / "paths.png")
