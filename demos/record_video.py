"""Record the expert as an animation.

Usage: python demos/record_video.py [FILE.gif or FILE.webp]
Gymnasium's RecordVideo wrapper writes MP4 from the same frames, if MoviePy is installed.
"""

import sys

import gymnasium as gym
from PIL import Image

env = gym.make("gscan_env:gSCAN-v0", split="pull_spinning", render_mode="rgb_array_list")
env.reset(seed=0)
terminated = False
while not terminated:
    _, _, terminated, _, _ = env.step(env.unwrapped.expert_action())

path = sys.argv[1] if len(sys.argv) > 1 else "expert.gif"
first, *rest = (Image.fromarray(frame) for frame in env.render())
first.save(
    path, save_all=True, append_images=rest, duration=1000 // env.metadata["render_fps"], loop=0
)
print(f"saved {len(rest) + 1} frames to {path}")
