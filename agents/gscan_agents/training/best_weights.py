"""Scores a model on dev during training, and keeps the weights that did best."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from torch import Tensor

from gscan_agents.api.agent import Learner, Model
from gscan_env import Examples, Task, roll_out
from gscan_env.records.training import Progress

_DECIMALS_OF_A_SCORE = 3
_DECIMALS_OF_A_METRIC = 5


class BestWeights:
    """The best weights of one model so far. Of two that score the same, the later ones are kept."""

    def __init__(self, model: Model, learner: Learner, task: Task, dev: Examples) -> None:
        self._model, self._learner, self._task, self._dev = model, learner, task, dev
        self.tensors: dict[str, Tensor] = {}
        """It is empty before the first evaluation."""

    def evaluate(self, progress: Progress, metrics: Mapping[str, float]) -> float:
        """Score the model, add a point with `metrics` to the curve, and return the exact match."""
        self._learner.before_evaluation()
        self._model.eval()
        reward = self._learner.dev_reward(self._dev)
        if reward is None:
            part_scores = self._learner.part_scores(self._dev)
            prefixes = {part: f"{part}." for part in part_scores}
        else:
            part_scores, prefixes = {"reward": reward}, {"reward": ""}  # All weights are one part.
        part_scores = {
            part: round(each, _DECIMALS_OF_A_METRIC) for part, each in part_scores.items()
        }

        if part_scores:
            score = self._keep_best_parts(progress, part_scores, prefixes)
        else:
            score = self._keep_if_best(progress)

        point = {"step": progress.step, "minutes": round(progress.seconds / 60, 2), "dev": score}
        others = {**metrics, **{f"dev {part}": each for part, each in part_scores.items()}}
        for name, value in others.items():
            point.setdefault(name, round(value, _DECIMALS_OF_A_METRIC))
        progress.curve.append(point)
        return score

    @contextmanager
    def loaded(self) -> Iterator[None]:
        """Give the model the best weights for a while, in eval mode."""
        latest = self._copy_of_weights()
        self._model.load_state_dict(self.tensors or latest)
        self._model.eval()
        yield
        self._model.load_state_dict(latest)

    def _keep_if_best(self, progress: Progress) -> float:
        score = self._exact_match()
        if score >= progress.best_dev:
            progress.best_dev, progress.best_step = score, progress.step
            self.tensors = self._copy_of_weights()
        return score

    def _keep_best_parts(
        self, progress: Progress, part_scores: Mapping[str, float], prefixes: Mapping[str, str]
    ) -> float:
        """Keep the best weights of each part, whose names have its prefix. Score those together."""
        latest = self._copy_of_weights()
        self.tensors = self.tensors or dict(latest)
        for part, score in part_scores.items():
            if all(score >= point.get(f"dev {part}", score) for point in progress.curve):
                self.tensors |= {k: v for k, v in latest.items() if k.startswith(prefixes[part])}
                progress.best_step = progress.step
        with self.loaded():
            progress.best_dev = self._exact_match()
        return progress.best_dev

    def _exact_match(self) -> float:
        rollouts = roll_out(self._model.policy(self._task), self._dev)
        return round(100 * float(rollouts.exact_match.mean()), _DECIMALS_OF_A_SCORE)

    def _copy_of_weights(self) -> dict[str, Tensor]:
        return copy.deepcopy(dict(self._model.state_dict()))
