"""The Gymnasium environment for gSCAN. Importing this package registers `gSCAN-v0`.

The names in `__all__`, here and in the modules `wrappers`, `chat` and `toolkit`, are the public
interface.
"""

from importlib.metadata import version

import gymnasium

from gscan_env.benchmarks.reascan.dialect import reascan_tensor
from gscan_env.chat import export_chats, reply_reward
from gscan_env.data.audit import audit
from gscan_env.data.dataset import Dataset
from gscan_env.data.example import Example
from gscan_env.data.formats.writer import write_dataset
from gscan_env.data.selection import Examples
from gscan_env.data.support import Support
from gscan_env.envs.export import demonstration_arrays, export_arrays, export_minari
from gscan_env.envs.single import GscanEnv
from gscan_env.envs.task import Task
from gscan_env.envs.vector import GscanVectorEnv
from gscan_env.evaluation.policy import Insight, Oracle, Planner, Policy, RandomPolicy
from gscan_env.evaluation.predictions import score_predictions
from gscan_env.evaluation.results import Result
from gscan_env.evaluation.rollout import Rollouts, roll_out
from gscan_env.evaluation.scores import evaluate
from gscan_env.evaluation.sections import (
    HeatMapSection,
    NoteSection,
    Section,
    TableSection,
    TextSection,
)
from gscan_env.figures import notebook
from gscan_env.figures.habits import plot_endings, plot_paths
from gscan_env.figures.strip import plot_strip
from gscan_env.figures.style import save_figure
from gscan_env.language.adverbs.programs import Program
from gscan_env.language.adverbs.sampler import sample_adverbs
from gscan_env.language.captions import CAPTION_LEVELS
from gscan_env.loading.spec import load
from gscan_env.support.errors import GscanError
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
    "HeatMapSection",
    "Insight",
    "NoteSection",
    "Object",
    "Oracle",
    "Planner",
    "Policy",
    "Program",
    "RandomPolicy",
    "Result",
    "Rollouts",
    "Section",
    "Support",
    "TableSection",
    "Task",
    "TextSection",
    "audit",
    "demonstration_arrays",
    "evaluate",
    "export_arrays",
    "export_chats",
    "export_minari",
    "load",
    "plot_endings",
    "plot_paths",
    "plot_strip",
    "reascan_tensor",
    "reply_reward",
    "roll_out",
    "sample_adverbs",
    "save_figure",
    "score_predictions",
    "write_dataset",
]

notebook.attach()
gymnasium.register(
    "gSCAN-v0",
    entry_point="gscan_env:GscanEnv",
    vector_entry_point="gscan_env:GscanVectorEnv",
)
