"""Makes the GIFs of docs/gallery.md: the expert at each verb, adverb, split and level."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

from doc_tables.gallery_page import SECTIONS
from gscan_env import Action

FOLDER = Path(__file__).resolve().parent.parent / "docs/images/gallery"
SCALE = 0.55
COLOURS = 255
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 350, 1800
CANDIDATES = 300


def telling_example(examples):
    """Return the position of a short example that has a bend in its route, and moves its target."""

    def dullness(position):
        example = examples[int(position)]
        is_straight = example.agent.row == example.target.row
        is_straight |= example.agent.column == example.target.column
        walks = example.actions.count(Action.WALK)
        shoves = example.actions.count(Action.PUSH) + example.actions.count(Action.PULL)
        leaves_target = example.command[0] != "walk" and shoves < 2
        return leaves_target, is_straight, walks < 3, len(example.actions)

    positions = np.linspace(0, len(examples) - 1, CANDIDATES).astype(int)
    return int(min(positions, key=dullness))


def expert_frames(arguments):
    """Return a picture of each step of one episode, in the environment that `gym.make` gives."""
    env = gym.make(**arguments, render_mode="rgb_array")
    env.reset(options={"index": telling_example(env.unwrapped.examples)})
    frames = [env.render()]
    terminated = False
    while not terminated:
        _, _, terminated, _, _ = env.step(env.unwrapped.expert_action())
        frames.append(env.render())
    return frames


def save_small_gif(frames, path):
    images = [Image.fromarray(frame) for frame in frames]
    size = round(images[0].width * SCALE), round(images[0].height * SCALE)
    images = [image.resize(size, Image.Resampling.LANCZOS) for image in images]

    # With one palette for all frames, the GIF stores only the pixels that change.
    first_and_last = Image.fromarray(np.concatenate([images[0], images[-1]]))
    palette = first_and_last.quantize(COLOURS, Image.Quantize.MEDIANCUT)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    durations = [FRAME_MILLISECONDS] * len(rest) + [LAST_FRAME_MILLISECONDS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for entries in SECTIONS.values():
        for entry in entries:
            save_small_gif(expert_frames(entry.arguments), FOLDER / entry.file_name)
