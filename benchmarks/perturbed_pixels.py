"""Scores the pixel agents on tinted and on shifted pictures, since fixed tiles can be memorised."""

import argparse
from pathlib import Path

import numpy as np

import gscan_env
from gscan_agents import load_agent

RESULTS = Path(__file__).parent / "results/perturbed-pixels"
EXAMPLES = 1000
PERTURBATIONS = {
    "unchanged": {},
    "tinted": {"tint": 12},
    "shifted": {"shift": 2},
    "tinted and shifted": {"tint": 12, "shift": 2},
}


class Perturbed:
    """Shows a policy changed pictures. Each episode has its own tint and its own shift.

    Args:
        policy: A trained policy that reads pixels.
        tint: The most that is added to a colour channel, or taken from it, out of 255.
        shift: The most pixels by which a picture moves along each axis.
    """

    observation = "pixels"
    view = "egocentric"
    episodes_at_once = 50

    def __init__(self, policy, tint=0, shift=0):
        self._policy, self._tint, self._shift = policy, tint, shift
        self._rng = np.random.default_rng(0)
        # With these, a result records how the model was trained, and what it has built in.
        self.origin, self.report_sections = policy.origin, policy.report_sections

    def reset(self, observations):
        count = len(observations["image"])
        self._tints = self._rng.integers(-self._tint, self._tint + 1, (count, 1, 1, 3), np.int16)
        self._shifts = self._rng.integers(-self._shift, self._shift + 1, (count, 2))

    def act(self, observations):
        pairs = zip(observations["image"], self._shifts, strict=True)
        shifted = np.stack([np.roll(image, shift, axis=(0, 1)) for image, shift in pairs])
        tinted = (shifted + self._tints).clip(0, 255).astype(np.uint8)
        return self._policy.act(observations | {"image": tinted})


def main():
    """Score each run on a sample of split A, under each perturbation."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="the folders of runs that read pixels")
    data = gscan_env.load()

    for run in parser.parse_args().runs:
        for name, strengths in PERTURBATIONS.items():
            policy = Perturbed(load_agent(run, data), **strengths)
            label = f"{run.name.partition('-seed')[0]}: {name}"
            result = gscan_env.evaluate(policy, data, "A", limit=EXAMPLES, quick=True, label=label)
            result.command = f"python benchmarks/perturbed_pixels.py {run.name}"
            result.settings = strengths
            result.save(RESULTS / f"{name.replace(' ', '-')}-{run.name}.json")


if __name__ == "__main__":
    main()
