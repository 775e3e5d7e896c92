"""Record the expert as an animation.

Gymnasium's RecordVideo wrapper writes MP4 from the same frames, if MoviePy is installed.
"""

import argparse

import gymnasium as gym
from PIL import Image

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", nargs="?", default="expert.gif", help="a GIF or a WebP file")
path = parser.parse_args().path

# In this mode, `render` returns the frames of the whole episode.
env = gym.make("gscan_env:gSCAN-v0", split="pull_spinning", render_mode="rgb_array_list")
env.reset(seed=0)
terminated = False
while not terminated:
    _, _, terminated, _, _ = env.step(env.unwrapped.expert_action())

first, *rest = (Image.fromarray(frame) for frame in env.render())
milliseconds = 1000 // env.metadata["render_fps"]
first.save(path, save_all=True, append_images=rest, duration=milliseconds, loop=0)
print(f"saved {len(rest) + 1} frames to {path}")
