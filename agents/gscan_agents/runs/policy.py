"""The policy of a run folder's model."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gscan_agents.runs.folder import Run
from gscan_env import Dataset, Examples, GscanError, NoteSection, Result, Section, Support, Task
from gscan_env.evaluation.policy import Origin, PolicyParts
from gscan_env.utils.errors import within

_READ_TARGET = "Training read each example's target cell, besides its actions."
_METHODS_WITH_AN_OBSERVATION = ("reset", "plan", "inspect")
_CACHED_COMMANDS = 65_536


def _check_fit(run: Run, task: Task) -> None:
    """Raise an error if a run's model cannot take the grids of a task."""
    run.trainable.check_benchmark(task.benchmark, task.own_world)
    if task.own_world or run.task.own_world:
        with within(f"the model in {run.folder}"):
            run.task.check_can_show(task.world)
    elif task.world != run.task.world:
        raise GscanError(
            f"the model in {run.folder} takes grids of {run.task.grid_shape[2]} channels, and this "
            f"data has {task.grid_shape[2]}. Train on this data"
        )
    if task.grid_size != run.task.grid_size and not run.config.any_grid_size:
        raise GscanError(
            f"the model in {run.folder} works on grids of size {run.task.grid_size} only, and this "
            f"data has size {task.grid_size}. Train on this data"
        )


class TrainedPolicy:
    """Wraps the policy of a run's best model, so that it can be scored on any data.

    It translates commands into the token ids that the model was trained with, and it tells a result
    how the model was trained. Every other attribute is that of the wrapped policy.
    """

    def __init__(
        self,
        run: Run,
        origin: Origin,
        data: Dataset | Examples,
        device: str,
        beam: int,
        support: Support | None,
    ) -> None:
        task = Task.of(data)
        _check_fit(run, task)
        command_length = max(task.command_length, run.task.command_length)
        model_task = replace(task, vocabulary=run.task.vocabulary, command_length=command_length)
        self._run, self._data_task, self._model_task = run, task, model_task

        self.origin = origin
        self._model = model = run.best_model(device)
        if support:
            model.support = support  # type: ignore[assignment]
            self.origin = origin._replace(about={**origin.about, "support": support.record})
        self._policy = model.beam_policy(model_task, beam) if beam > 1 else model.policy(model_task)
        parts = PolicyParts(self._policy)
        self.has_fixed_input = run.trainable.code is None or parts.has_fixed_input
        if model_task != task and parts.observation == "flat":
            raise GscanError(
                f"the model in {run.folder} reads flat observations, whose size depends on the "
                "vocabulary. Score it on data with the words that it was trained on"
            )

        commands = data.table.commands
        self._grammar = commands.grammar
        has_new_words = not commands.words_in_use <= set(run.words_in_use)
        self._translates = model_task != task or has_new_words
        self._model_ids = lru_cache(maxsize=_CACHED_COMMANDS)(self._in_model_ids)

    def _in_model_ids(self, tokens: tuple[int, ...]) -> np.ndarray:
        """Translate one command, or raise an error if it has a word that the model never saw."""
        vocabulary = self._model_task.vocabulary
        words = self._grammar.tokenize(self._data_task.vocabulary.decode(tokens))
        self._run.check_words(words, self._data_task.benchmark)
        observed = self._grammar.observed(words, vocabulary.ids)
        return vocabulary.encode(observed, self._model_task.command_length)

    def _translated(self, observation: Any) -> Any:
        # Another run's policy may have acted since, with modules of the same names.
        self._run.trainable.activate()
        if not self._translates or not isinstance(observation, dict):
            return observation
        command = observation["command"]  # [row, word]
        rows = [self._model_ids(tuple(row)) for row in command.astype(np.int64).tolist()]
        return observation | {"command": np.array(rows, command.dtype)}

    def act(self, observation: Any) -> Any:
        """Return the model's action for each row."""
        return self._policy.act(self._translated(observation))

    def report_sections(self, result: Result) -> list[Section]:
        """Return notes on what the model was given, and then the policy's own sections."""
        sections: list[Section] = []
        if self._model.built_in:
            sections.append(NoteSection("Built in", self._model.built_in))
        if self._run.progress.read_target:
            sections.append(NoteSection("Auxiliary labels", _READ_TARGET))
        return [*sections, *PolicyParts(self._policy).report_sections(result)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._policy, name)
        if name in _METHODS_WITH_AN_OBSERVATION:
            return lambda observation: member(self._translated(observation))
        return member
