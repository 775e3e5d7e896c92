"""The Gymnasium environment for gSCAN. Importing this package registers `gSCAN-v0`.

The names in `__all__`, here and in `gscan_env.wrappers`, are the public interface.
"""

from importlib.metadata import version

import gymnasium

from gscan_env.data.dataset import Dataset
from gscan_env.data.example import Example
from gscan_env.data.examples import Examples
from gscan_env.data.loading import load
from gscan_env.data.writer import write_dataset
from gscan_env.envs.export import demonstration_arrays, export_arrays, export_minari
from gscan_env.envs.single import GscanEnv
from gscan_env.envs.task import Task
from gscan_env.envs.vector import GscanVectorEnv
from gscan_env.errors import GscanError
from gscan_env.evaluation.policy import Oracle, Policy, RandomPolicy
from gscan_env.evaluation.predictions import score_predictions
from gscan_env.evaluation.scores import evaluate
from gscan_env.language.adverbs import Program
from gscan_env.language.captions import CAPTION_LEVELS
from gscan_env.language.sampler import sample_adverbs
from gscan_env.world.state import Action, Object

__version__ = version("gscan-env")
__all__ = [
    "CAPTION_LEVELS",
    "Action",
    "Dataset",
    "Example",
    "Examples",
    "GscanEnv",
    "GscanError",
    "GscanVectorEnv",
    "Object",
    "Oracle",
    "Policy",
    "Program",
    "RandomPolicy",
    "Task",
    "demonstration_arrays",
    "evaluate",
    "export_arrays",
    "export_minari",
    "load",
    "sample_adverbs",
    "score_predictions",
    "write_dataset",
]

gymnasium.register(
    "gSCAN-v0",
    entry_point="gscan_env:GscanEnv",
    vector_entry_point="gscan_env:GscanVectorEnv",
)
