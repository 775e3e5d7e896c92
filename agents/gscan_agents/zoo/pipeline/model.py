"""The modules in a chain."""

from typing import Any

import numpy as np
import torch

from gscan_agents import Model
from gscan_agents.zoo.pipeline.config import MODULES, PipelineConfig
from gscan_agents.zoo.pipeline.modules import (
    Interaction,
    Memo,
    Module,
    Navigation,
    Perception,
    Transformation,
)
from gscan_agents.zoo.pipeline.stages import Stages, spell, true_stages
from gscan_env import Insight, Planner, Rollouts, Task
from gscan_env.toolkit import HEADINGS, Observation, Ragged, Vocabulary, combine_hashes

_DIAGNOSIS_BATCH = 4096


class Pipeline(Model):
    def __init__(self, config: PipelineConfig, task: Task) -> None:
        super().__init__()
        self.vocabulary: Vocabulary = task.vocabulary
        self.perception, self.navigation = Perception(config, task), Navigation(config, task)
        self.interaction, self.transformation = (
            Interaction(config, task),
            Transformation(config, task),
        )

    @property
    def chain(self) -> dict[str, Module]:
        return {name: getattr(self, name) for name in MODULES}

    def policy(self, task: Task) -> "PipelinePolicy":
        return PipelinePolicy(self, task.max_steps)


def _digest(stages: Stages) -> np.ndarray:
    sequences = (part.hashes() for part in (stages.plans, stages.interactions, stages.actions))
    return combine_hashes(*stages.poses.T, *stages.targets.T, *sequences)


class PipelinePolicy(Planner):
    def __init__(self, model: Pipeline, max_steps: int) -> None:
        self._model, self._memos = model, {name: Memo(max_steps) for name in MODULES}

    @torch.no_grad()
    def _stages(self, observation: Observation) -> Stages:
        nothing = Ragged.of([])
        stages = Stages(np.zeros(0), np.zeros(0), nothing, nothing, nothing)
        commands, grids = observation["command"], observation["grid"]
        for name, module in self._model.chain.items():
            stages = module.fill(commands, grids, stages, self._memos[name])
        return stages

    def plan(self, observation: Observation) -> Ragged:
        return self._stages(observation).actions

    def inspect(self, observation: Observation) -> Insight:
        stages = self._stages(observation)
        (row, column, heading), target = stages.poses[0].tolist(), tuple(stages.targets[0].tolist())
        seen = f"agent at {row, column} facing {HEADINGS[heading]}, target at {target}"
        written = (
            spell(stages.plans[0]),
            spell(stages.interactions[0]),
            "the actions above",
        )
        return Insight(notes=dict(zip(MODULES, (seen, *written), strict=True)))

    @torch.no_grad()
    def diagnose(self, rollouts: Rollouts) -> dict[str, Any]:
        """Each module's exact match on true inputs, and the failures in which it erred first."""
        examples, truth = rollouts.examples, true_stages(rollouts.examples)
        tokens = examples.tokens_in(self._model.vocabulary)
        wrong = np.zeros((len(MODULES), len(examples)), bool)
        for rows in np.array_split(np.arange(len(examples)), len(examples) // _DIAGNOSIS_BATCH + 1):
            commands, grids, true = tokens[rows], examples[rows].grids, truth.take(rows)
            expected = _digest(true)
            for i, (name, module) in enumerate(self._model.chain.items()):
                filled = module.fill(commands, grids, true, self._memos[name])
                wrong[i, rows] = _digest(filled) != expected
        # Up to its first error, the chain had true inputs.
        causes = np.where(wrong.any(0), wrong.argmax(0), len(MODULES) - 1)[~rollouts.exact_match]
        return {
            "modules": {
                name: {
                    "exact_match": round(100 * float(1 - wrong[i].mean()), 4),
                    "failures_caused": int((causes == i).sum()),
                }
                for i, name in enumerate(MODULES)
            }
        }
