"""Offline RL with d3rlpy's conservative Q-learning, from demonstrations exported to Minari.

Install d3rlpy first and gscan-env with its `minari` extra after it, since d3rlpy pins a Gymnasium
that is too old for us. It works with the newer one, although pip warns of the conflict.
"""

import dataclasses
import os
import tempfile
from unittest import mock

import d3rlpy
import minari
from common import ACTIONS, ENVIRONMENT, WALKS, FlatFeatures, Greedy, main

import gscan_env

DATASET_ID = "gscan/walks-v0"
BATCH_SIZE = 128
PASSES = 16
"""How often training sees each action, on average."""


def demonstrations(actions):
    """Export plain walks of train with about that many actions, and read them as d3rlpy's."""
    mean_steps = gscan_env.load()["train"].filter(**WALKS).lengths.mean() + 1  # DONE is a step.
    count = max(round(actions / mean_steps), 1)
    gscan_env.export_minari(DATASET_ID, limit=count, observation="flat", **ENVIRONMENT)

    # Minari stores one more observation than actions. `d3rlpy.datasets.get_minari` keeps it, and
    # so pairs every later episode's actions with the wrong observations. Here it is dropped.
    return [
        d3rlpy.dataset.Episode(
            observations=episode.observations[:-1],
            actions=episode.actions[:, None],
            rewards=episode.rewards[:, None].astype("float32"),
            terminated=True,
        )
        for episode in minari.load_dataset(DATASET_ID)
    ]


def trained(task, train_split, seed: int = 0, actions: int = 16_000):
    """Return a policy that has learned plain walks without taking one step itself."""
    # Minari stores how to make the environment, so the export takes the data by its name.
    if train_split.dataset != gscan_env.load():
        raise ValueError("this recipe exports the default data; give export_minari your options")

    # The export goes into a temporary folder, and leaves your own Minari datasets alone.
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, MINARI_DATASETS_PATH=folder),
    ):
        episodes = demonstrations(actions)
    # Walks never push or pull, so d3rlpy is told how many actions there are.
    buffer = d3rlpy.dataset.ReplayBuffer(
        d3rlpy.dataset.InfiniteBuffer(),
        episodes=episodes,
        action_space=d3rlpy.ActionSpace.DISCRETE,
        action_size=ACTIONS,
    )

    @dataclasses.dataclass
    class Encoder(d3rlpy.models.EncoderFactory):
        def create(self, observation_shape):
            return FlatFeatures(task)

        @staticmethod
        def get_type():
            return "attention"

    d3rlpy.seed(seed)
    cql = d3rlpy.algos.DiscreteCQLConfig(
        encoder_factory=Encoder(),
        learning_rate=3e-3,
        batch_size=BATCH_SIZE,
        gamma=0.9,
        target_update_interval=100,
    ).create()
    updates = max(PASSES * actions // BATCH_SIZE, 1)
    no_files = d3rlpy.logging.NoopAdapterFactory()
    cql.fit(buffer, updates, updates, logger_adapter=no_files, show_progress=False)

    q_function = cql.impl.q_function[0]
    return Greedy(lambda flat: q_function(flat).q_value, f"d3rlpy {d3rlpy.__version__}", actions)


if __name__ == "__main__":
    main(trained)
