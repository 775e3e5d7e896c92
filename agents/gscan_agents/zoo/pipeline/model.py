"""The modules in a chain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from gscan_agents import Model
from gscan_agents.zoo.pipeline import modules, original_modules, report
from gscan_agents.zoo.pipeline.chain import Memo, Module
from gscan_agents.zoo.pipeline.config import MODULES, ChainConfig, OriginalConfig
from gscan_agents.zoo.pipeline.overlap import overlap
from gscan_agents.zoo.pipeline.stages import Stages, spell, true_stages
from gscan_env import Examples, Insight, Planner, Rollouts, Task
from gscan_env.toolkit import HEADINGS, Observation, Ragged, Vocabulary, combine_hashes

_DIAGNOSIS_BATCH = 4096


class Pipeline(Model):
    def __init__(self, config: ChainConfig, task: Task) -> None:
        super().__init__()
        self.config = config
        self.vocabulary: Vocabulary = task.vocabulary
        self.built_in = report.BUILT_IN[getattr(config, "design", "original")]
        design = original_modules if isinstance(config, OriginalConfig) else modules
        for name in MODULES:
            self.add_module(name, getattr(design, name.title())(config, task))

    @property
    def chain(self) -> dict[str, Module]:
        return {name: getattr(self, name) for name in MODULES}

    def policy(self, task: Task) -> "PipelinePolicy":
        return PipelinePolicy(self, task.max_steps)


def _digest(stages: Stages) -> np.ndarray:
    sequences = (part.hashes() for part in (stages.plans, stages.interactions, stages.actions))
    return combine_hashes(*stages.poses.T, *stages.targets.T, *sequences)


class PipelinePolicy(Planner):
    report_sections = staticmethod(report.sections)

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
    def mistakes(self, examples: Examples, names: Sequence[str] = MODULES) -> np.ndarray:
        """`[module, example]`: where each module errs on true inputs."""
        truth, tokens = true_stages(examples), examples.tokens_in(self._model.vocabulary)
        wrong = np.zeros((len(names), len(examples)), bool)
        for rows in np.array_split(np.arange(len(examples)), len(examples) // _DIAGNOSIS_BATCH + 1):
            commands, grids, true = tokens[rows], examples[rows].grids, truth.take(rows)
            expected = _digest(true)
            for i, name in enumerate(names):
                filled = self._model.chain[name].fill(commands, grids, true, self._memos[name])
                wrong[i, rows] = _digest(filled) != expected
        return wrong

    def diagnose(self, rollouts: Rollouts) -> dict[str, Any]:
        """Each module's exact match on true inputs, and the failures in which it erred first."""
        wrong = self.mistakes(rollouts.examples)
        # Up to its first error, the chain had true inputs.
        causes = np.where(wrong.any(0), wrong.argmax(0), len(MODULES) - 1)[~rollouts.exact_match]
        return overlap(self._model.config.programs, rollouts.examples) | {
            "modules": {
                name: {
                    "exact_match": round(100 * float(1 - wrong[i].mean()), 4),
                    "failures_caused": int((causes == i).sum()),
                }
                for i, name in enumerate(MODULES)
            }
        }
