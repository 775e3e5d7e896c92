"""Where does an agent go when it cannot see? Rolls the blind baseline out on red squares.

Usage: python demos/corner_walking.py [FOLDER] [EXAMPLES] [AGENT]
Writes corner_walking.png, with trails and heat maps for each adverb, and corner_walking.gif.
"""

import sys
from pathlib import Path

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import gscan_env
from gscan_agents import load_agent

given = sys.argv[1:]
folder, limit, agent = [*given, *[".", "1000000", "seq2seq-blind"][len(given) :]]
data = gscan_env.load()
policy, examples = load_agent(agent, data), data["red_squares"].sample(int(limit))
scores = gscan_env.evaluate(policy, examples)["splits"]["red_squares"]
print(f"exact match on {scores['examples']:,} red squares: {scores['exact_match']:.2f}%")


def roll_out(adverb, count, render_mode=None):
    """The cells `[step, episode, 2]` that some episodes visit, and the first one's pictures."""
    chosen = examples.filter(adverb=adverb).sample(count)
    env = gym.make_vec("gSCAN-v0", len(chosen), dataset=chosen, render_mode=render_mode)
    observation, _ = env.reset(options={"index": np.arange(len(chosen))})
    policy.reset(observation)
    cells, pictures, ended = [], [], np.zeros(len(chosen), bool)
    while True:
        here = np.argwhere(observation["grid"][..., 11])[:, 1:]
        cells.append(np.where(ended[:, None], cells[-1], here) if cells else here)
        pictures += [Image.fromarray(env.render()[0])] if render_mode else []
        if (ended := ended | (observation["history"][:, -1] == gscan_env.Action.DONE)).all() or len(
            cells
        ) > 120:
            return np.array(cells), pictures
        observation, *_ = env.step(policy.act(observation))


endings, animation, rng = scores["endings"], [], np.random.default_rng(0)
figure, axes = plt.subplots(
    2, len(endings), figsize=(3 * len(endings), 6.4), layout="constrained", squeeze=False
)
for (adverb, ending), (above, below) in zip(endings.items(), axes.T, strict=True):
    trails = roll_out(adverb, 30)[0]
    trails = trails + rng.uniform(-0.25, 0.25, trails.shape[1:])  # keeps equal trails apart
    above.plot(trails[..., 1], trails[..., 0], color="#7a5cc7", alpha=0.5, linewidth=1)
    above.plot(trails[-1, :, 1], trails[-1, :, 0], "o", color="#1d2433", markersize=4)
    above.set(
        xlim=(-0.5, 5.5),
        ylim=(5.5, -0.5),
        aspect=1,
        title="no adverb" if adverb == "none" else adverb,
    )

    shares = 100 * np.array(ending["cells"]) / np.sum(ending["cells"])
    below.imshow(shares, cmap="Purples", vmin=0, vmax=100)
    for (row, column), share in np.ndenumerate(shares):
        below.text(
            column,
            row,
            f"{share:.0f}",
            ha="center",
            va="center",
            color="white" if share > 55 else "black",
        )
    below.set_xlabel(f"walks into a wall: {ending['into_wall']:.0f}%")
    print(f"{adverb}: walks into a wall in {ending['into_wall']:.1f}% of episodes")
    pictures = roll_out(adverb, 1, "rgb_array")[1]
    animation += pictures + pictures[-1:] * 8
axes[0, 0].set_ylabel("30 trails; a dot marks the end")
axes[1, 0].set_ylabel("where it ends, % of episodes")

Path(folder).mkdir(parents=True, exist_ok=True)
figure.savefig(Path(folder, "corner_walking.png"), dpi=90)
animation[0].save(
    Path(folder, "corner_walking.gif"),
    save_all=True,
    append_images=animation[1:],
    duration=160,
    loop=0,
)
