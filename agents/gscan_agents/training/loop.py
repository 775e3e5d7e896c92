"""The one training loop: budget, dev scores, checkpoints and resuming."""

import copy
import math
import sys
import time
import warnings
from collections import defaultdict
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from gscan_agents.api.agent import Learner, Model
from gscan_agents.runs.folder import CHECKPOINT_FILE, LOG_FOLDER, MODEL_FILE, RUN_FILE, Run
from gscan_agents.runs.weights import read_tensors, write_tensors
from gscan_env.data.dataset import Dataset
from gscan_env.evaluation.rollout import roll_out
from gscan_env.records.training import Progress
from gscan_env.records.upgrade import upgraded_checkpoint
from gscan_env.utils.errors import GscanError, brief
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import hash64

CHECKPOINT_SECONDS = 15.0
_LOG_STEPS = 25


def take_step(
    model: Model, learner: Learner, seed: int, number: int, spent: float
) -> dict[str, float]:
    """One step, whose randomness in torch follows from its number. Returns its finite metrics."""
    torch.default_generator.manual_seed(own_seed := hash64(seed, number))
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(own_seed)
    if model.device.type == "mps":
        torch.mps.manual_seed(own_seed)
    model.train()
    metrics = learner.step(number, spent)
    try:
        numbers = {
            str(k): v.item() if hasattr(v, "item") else v for k, v in (metrics or {}).items()
        }
        return {name: value for name, value in numbers.items() if math.isfinite(value)}
    except (AttributeError, TypeError, ValueError, RuntimeError):
        raise GscanError(
            f"Learner.step must return numbers by name, as in {{'loss': 0.5}}, not {brief(metrics)}"
        ) from None


class Trainer:
    """Making one checks the settings against the data and touches no file; `run` trains."""

    def __init__(self, run: Run, dataset: Dataset, device: str) -> None:
        self._run, self._config = run, run.config
        torch.manual_seed(self._config.seed)
        self._model = run.new_model().to(device)
        train = dataset.nonempty("train")
        self._learner = run.trainable.agent.learner(self._config, self._model, train)
        dev = dataset["dev"] if len(dataset.get("dev", ())) else train
        if dev is train:
            warnings.warn("the data has no dev split, so train picks the best model", stacklevel=2)
        self._dev = self._learner.scored_on(dev).sample(self._config.dev_examples)
        self._best: dict[str, Tensor] = {}
        run.parameters = sum(parameter.numel() for parameter in self._model.parameters())

    @property
    def _spent(self) -> float:
        config, progress = self._config, self._run.progress
        by_steps = progress.step / config.steps if config.steps else 0.0
        by_clock = progress.seconds / 60 / config.minutes if config.minutes else 0.0
        return 1.0 if self._learner.finished else min(max(by_steps, by_clock), 1.0)

    def _resume(self) -> None:
        path = self._run.folder / CHECKPOINT_FILE
        if not path.exists():
            return
        tensors, metadata = read_tensors(path)
        tensors = upgraded_checkpoint(tensors, metadata)
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, _, name = key.partition("/")
            parts[part][name] = tensor
        self._run.fill(self._model, parts["model"])
        self._learner.restore(parts["learner"])
        self._best = parts["best"]
        self._run.progress = Progress.model_validate_json(metadata["progress"])

    def _save(self) -> None:
        run = self._run
        run.progress.finished = self._spent >= 1
        run.progress.read_target |= self._learner.reads_target
        parts = {
            "model": self._model.state_dict(),
            "learner": self._learner.state(),
            "best": self._best,
        }
        tensors = {f"{part}/{k}": v for part, each in parts.items() for k, v in each.items()}
        metadata = {"version": str(run.version), "progress": run.progress.model_dump_json()}
        write_tensors(run.folder / CHECKPOINT_FILE, tensors, **metadata)
        if self._best:
            write_tensors(run.folder / MODEL_FILE, self._best)
        run.save(run.folder / RUN_FILE)

    def _weights(self) -> dict[str, Tensor]:
        return copy.deepcopy(dict(self._model.state_dict()))

    def _exact_match(self) -> float:
        rollouts = roll_out(self._model.policy(self._run.task), self._dev)
        return round(100 * float(rollouts.exact_match.mean()), 3)

    def _score_best_parts(self, parts: dict[str, float]) -> float:
        """Keep each part's weights if they are its best so far, and score the best together."""
        progress, present = self._run.progress, self._weights()
        self._best = self._best or dict(present)
        for part, score in parts.items():
            if all(score >= point.get(f"dev {part}", score) for point in progress.curve):
                self._best |= {k: v for k, v in present.items() if k.startswith(f"{part}.")}
                progress.best_step = progress.step
        self._model.load_state_dict(self._best)
        progress.best_dev = self._exact_match()
        self._model.load_state_dict(present)
        return progress.best_dev

    def _score(self, metrics: dict[str, float]) -> float:
        progress = self._run.progress
        self._model.eval()
        parts = {k: round(v, 5) for k, v in self._learner.part_scores(self._dev).items()}
        score = self._score_best_parts(parts) if parts else self._exact_match()
        if not parts and score >= progress.best_dev:
            progress.best_dev, progress.best_step = score, progress.step
            self._best = self._weights()
        point: dict[str, float] = {
            "step": progress.step,
            "minutes": round(progress.seconds / 60, 2),
            "dev": score,
        }
        others = metrics | {f"dev {part}": value for part, value in parts.items()}
        point |= {name: round(value, 5) for name, value in others.items() if name not in point}
        progress.curve.append(point)
        return score

    def run(self, show_progress: bool) -> None:
        self._resume()
        config, progress = self._config, self._run.progress
        log = SummaryWriter(str(self._run.folder / LOG_FOLDER), purge_step=progress.step + 1)
        recent: dict[str, list[float]] = defaultdict(list)
        began = time.monotonic() - progress.seconds
        cpu_began = time.process_time() - progress.cpu_seconds
        saved_at, note = progress.seconds, ""
        with log, progress_bar(f"training {self._run.kind}", 1, show_progress) as advance:
            advance(self._spent)
            while (before := self._spent) < 1:
                progress.problems = None
                metrics = take_step(self._model, self._learner, config.seed, progress.step, before)
                progress.step += 1
                progress.seconds = round(time.monotonic() - began, 3)
                progress.cpu_seconds = round(time.process_time() - cpu_began, 3)
                for name, value in metrics.items():
                    recent[name].append(value)
                due = int(self._spent * config.evaluations) > int(before * config.evaluations)
                if due or progress.step % _LOG_STEPS == 0:
                    for name, values in recent.items():
                        log.add_scalar(f"train/{name}", np.mean(values), progress.step)
                    recent.clear()
                if due:
                    score = self._score(metrics)
                    log.add_scalar("dev/exact_match", score, progress.step)
                    note = f"dev {score:.1f}"
                if due or progress.seconds - saved_at >= CHECKPOINT_SECONDS:
                    with suppress(PermissionError):  # a viewer has a file open: the next save tries
                        self._save()
                    saved_at = progress.seconds
                advance(self._spent - before, f"step {progress.step:,}  {note}")
        if progress.problems is None:
            progress.problems = self._problems()
        self._save()
        for problem in progress.problems:
            print(f"Caveat: {problem}", file=sys.stderr)

    def _problems(self) -> list[str]:
        """Ask the learner what the best weights have failed to learn."""
        present = self._weights()
        self._model.load_state_dict(self._best or present)
        self._model.eval()
        problems = [str(problem) for problem in self._learner.problems()]
        self._model.load_state_dict(present)
        return problems
