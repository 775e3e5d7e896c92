"""The policy of a run folder's model."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gscan_agents.runs.folder import Run
from gscan_env import Dataset, Examples, GscanError, NoteSection, Result, Section, Support, Task
from gscan_env.evaluation.policy import Origin, PolicyParts

_READ_TARGET = "Training read each example's target cell, besides its actions."
_SHOWN_OBSERVATIONS = ("act", "reset", "plan", "inspect")


def _check_fit(run: Run, task: Task) -> None:
    run.trainable.check_benchmark(task.benchmark)
    if task.world != run.task.world:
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
    """A run's policy. It gets commands in its own token ids, and tells results of its training."""

    def __init__(
        self,
        run: Run,
        origin: Origin,
        data: Dataset | Examples,
        device: str,
        beam: int,
        support: Support | None,
    ) -> None:
        task, known = Task.of(data), run.task.vocabulary
        _check_fit(run, task)
        length = max(task.command_length, run.task.command_length)
        own_task = replace(task, vocabulary=known, command_length=length)
        self._run, self._model = run, run.best_model(device)
        model, self.origin = self._model, origin
        if support:
            model.support = support  # type: ignore[assignment]
            self.origin = origin._replace(about={**origin.about, "support": support.record})
        self._policy = model.beam_policy(own_task, beam) if beam > 1 else model.policy(own_task)
        self.reads_grid = run.trainable.code is None or PolicyParts(self._policy).reads_grid
        self._task, self._own_task, self._grammar = task, own_task, data.table.commands.grammar
        self._own_ids = lru_cache(maxsize=1 << 16)(self._in_own_ids)
        has_new_words = not data.table.commands.words_in_use <= set(run.words_in_use)
        self._translates = own_task != task or has_new_words
        if own_task != task and PolicyParts(self._policy).observation == "flat":
            raise GscanError(f"the flat input of {run.folder} fits its own vocabulary only")

    def _in_own_ids(self, tokens: tuple[int, ...]) -> np.ndarray:
        grammar, known = self._grammar, self._own_task.vocabulary
        words = grammar.tokenize(self._task.vocabulary.decode(tokens))
        self._run.check_words(words, self._task.benchmark)
        return known.encode(grammar.observed(words, known.ids), self._own_task.command_length)

    def _translated(self, observation: Any) -> Any:
        self._run.trainable.activate()
        if not (self._translates and isinstance(observation, dict)):
            return observation
        command = observation["command"]
        rows = [self._own_ids(tuple(row)) for row in command.astype(np.int64).tolist()]
        return observation | {"command": np.array(rows, command.dtype)}

    def act(self, observation: Any) -> Any:
        return self._policy.act(self._translated(observation))

    def report_sections(self, result: Result) -> list[Section]:
        notes = {"Built in": self._model.built_in}
        notes["Auxiliary labels"] = _READ_TARGET * self._run.progress.read_target
        own = [NoteSection(title, text) for title, text in notes.items() if text]
        return [*own, *PolicyParts(self._policy).report_sections(result)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._policy, name)
        if name not in _SHOWN_OBSERVATIONS:
            return member
        return lambda observation: member(self._translated(observation))
