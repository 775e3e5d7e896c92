"""The four modules in a chain, and the policy that runs them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from gscan_agents import Model
from gscan_agents.zoo.pipeline import original_modules, own_modules, report
from gscan_agents.zoo.pipeline.chain import ChainModule, OutputCache
from gscan_agents.zoo.pipeline.config import MODULES, OriginalConfig, OwnConfig
from gscan_agents.zoo.pipeline.overlap import overlap
from gscan_agents.zoo.pipeline.stages import Stages, describe, true_stages
from gscan_env import Examples, Insight, Planner, Result, Rollouts, Section, Task
from gscan_env.toolkit import HEADINGS, Observation, Ragged, Vocabulary

_DIAGNOSIS_BATCH_SIZE = 4096


class Pipeline(Model):
    """Perception, navigation, interaction and transformation, which share no weights."""

    def __init__(self, config: OriginalConfig | OwnConfig, task: Task) -> None:
        super().__init__()
        self.config = config
        self.vocabulary: Vocabulary = task.vocabulary

        design: Any
        if isinstance(config, OriginalConfig):
            design = original_modules
            self.built_in = report.BUILT_IN["original"]
        else:
            design = own_modules
            self.built_in = report.BUILT_IN[config.design]

        self.perception = design.Perception(config, task)
        self.navigation = design.Navigation(config, task)
        self.interaction = design.Interaction(config, task)
        self.transformation = design.Transformation(config, task)

    @property
    def chain(self) -> dict[str, ChainModule]:
        """The modules by name, in the order in which they run."""
        return {name: getattr(self, name) for name in MODULES}

    def policy(self, task: Task) -> "PipelinePolicy":
        """Return a policy for the present weights. Make a new one after more training."""
        return PipelinePolicy(self, task.max_steps)


class PipelinePolicy(Planner):
    """Runs each module on the predictions of those before it."""

    def __init__(self, model: Pipeline, max_steps: int) -> None:
        self._model = model
        self._caches = {name: OutputCache(max_steps) for name in MODULES}

    def plan(self, observation: Observation) -> Ragged:
        """Return the actions for each row."""
        return self._run_chain(observation).actions

    @torch.no_grad()
    def _run_chain(self, observation: Observation) -> Stages:
        commands, grids = observation["command"], observation["grid"]
        stages = Stages.empty()
        for name, module in self._model.chain.items():
            stages = module.predict(commands, grids, stages, self._caches[name])
        return stages

    def inspect(self, observation: Observation) -> Insight:
        """Return what each module gave for the first row, in words."""
        stages = self._run_chain(observation)
        row, column, heading = stages.poses[0].tolist()
        target = tuple(stages.targets[0].tolist())
        notes = {
            "perception": f"agent at {row, column} facing {HEADINGS[heading]}, target at {target}",
            "navigation": describe(stages.plans[0]),
            "interaction": describe(stages.interactions[0]),
            "transformation": "the actions above",
        }
        return Insight(notes=notes)

    @torch.no_grad()
    def mistakes(self, examples: Examples, names: Sequence[str] = MODULES) -> np.ndarray:
        """Return `[module, example]`: whether each named module is wrong, given true inputs."""
        all_truth = true_stages(examples)
        all_commands = examples.tokens_in(self._model.vocabulary)
        is_wrong = np.zeros((len(names), len(examples)), bool)

        batch_count = len(examples) // _DIAGNOSIS_BATCH_SIZE + 1
        for rows in np.array_split(np.arange(len(examples)), batch_count):
            commands, grids, truth = all_commands[rows], examples[rows].grids, all_truth.take(rows)
            true_hashes = truth.hashes()
            for i, name in enumerate(names):
                # A module replaces only its own stage, so any difference is its mistake.
                module = self._model.chain[name]
                predicted = module.predict(commands, grids, truth, self._caches[name])
                is_wrong[i, rows] = predicted.hashes() != true_hashes
        return is_wrong

    def diagnose(self, rollouts: Rollouts) -> dict[str, Any]:
        """Return each module's exact match on true inputs, and how many failures it caused."""
        is_wrong = self.mistakes(rollouts.examples)

        # Up to its first mistake the chain had true inputs, so that mistake is a failure's cause.
        # A failure with no such mistake counts against the last module.
        first_wrong = np.where(is_wrong.any(0), is_wrong.argmax(0), len(MODULES) - 1)
        causes = first_wrong[~rollouts.exact_match]

        modules = {}
        for i, name in enumerate(MODULES):
            modules[name] = {
                "exact_match": round(100 * float(1 - is_wrong[i].mean()), 4),
                "failures_caused": int((causes == i).sum()),
            }
        return {**overlap(self._model.config.programs, rollouts.examples), "modules": modules}

    def report_sections(self, result: Result) -> list[Section]:
        """Return the notes and the table that show what `diagnose` found."""
        return report.sections(result)
