"""Where does an agent go when it cannot see? Rolls the blind baseline out on red squares.

Usage: python demos/corner_walking.py [FOLDER] [EXAMPLES] [AGENT]
"""

import sys
from pathlib import Path

import gscan_env
from gscan_agents import load_agent

given = sys.argv[1:]
folder, limit, agent = [*given, *[".", "1000000", "seq2seq-blind"][len(given) :]]
data = gscan_env.load()
rollouts = gscan_env.roll_out(load_agent(agent, data), data["red_squares"].sample(int(limit)))
print(f"It walks into a wall in {100 * (rollouts.traces['bumps'] > 0).mean():.1f}% of episodes.")
gscan_env.save_figure(gscan_env.plot_endings(rollouts, title=agent), Path(folder, "endings.png"))
gscan_env.save_figure(gscan_env.plot_paths(rollouts, title=agent), Path(folder, "paths.png"))
