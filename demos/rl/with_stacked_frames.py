"""Stable-Baselines3's PPO on stacked `box` observations."""

import stable_baselines3 as sb3
import torch
from common import ACTIONS, POINTER, WALKS, WIDTH, main
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack
from torch.nn.functional import one_hot

from gscan_agents.layers import GroundedFeatures
from gscan_agents.sb3 import GscanVecEnv, SB3Policy

FRAMES = 2
HISTORY_SYMBOLS = ACTIONS + 1  # One more stands for "no action yet".


class EachFrame(BaseFeaturesExtractor):
    """Applies one network to each frame, and joins the results."""

    def __init__(self, space, task):
        super().__init__(space, FRAMES * WIDTH)
        self.vocabulary_size = len(task.vocabulary)
        self.features = GroundedFeatures(len(task.vocabulary), WIDTH, world=task.world)

    def forward(self, observation):
        """Return `[batch, FRAMES x WIDTH]`. SB3 stacks the frames along the last axis."""
        grids = observation["grid"].chunk(FRAMES, -1)
        commands = observation["command"].chunk(FRAMES, -1)
        histories = observation["history"].chunk(FRAMES, -1)

        features = []
        for grid, command, history in zip(grids, commands, histories, strict=True):
            # In a `box` observation the ids are floats, which SB3 does not make one-hot.
            words = one_hot(command.long(), self.vocabulary_size).float()
            last_actions = one_hot(history.long(), HISTORY_SYMBOLS).float()
            features.append(self.features(grid, words, last_actions))
        return torch.cat(features, 1)


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has learned plain walks from the dense reward."""
    env = GscanVecEnv(256, dataset=train_split, filter=WALKS, reward="dense", observation="box")
    model = sb3.PPO(
        "MultiInputPolicy",
        VecFrameStack(env, FRAMES),
        learning_rate=2e-3,
        n_steps=16,
        batch_size=1024,
        n_epochs=2,
        gamma=0.9,
        ent_coef=0.02,
        seed=seed,
        policy_kwargs={
            "features_extractor_class": EachFrame,
            "features_extractor_kwargs": {"task": task},
            "net_arch": [],
        },
    )
    model.learn(actions)

    policy = SB3Policy(model, observation="box", frames=FRAMES)
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    policy.report_sections = lambda result: [POINTER]
    return policy


if __name__ == "__main__":
    main(trained)
