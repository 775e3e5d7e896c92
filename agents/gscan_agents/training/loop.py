"""The training loop, which every agent shares. Read `Trainer.run` first."""

import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from gscan_agents.runs.behaviour import best_model_behaviour, dev_or_train
from gscan_agents.runs.folder import CHECKPOINT_FILE, LOG_FOLDER, MODEL_FILE, RUN_FILE, Run
from gscan_agents.runs.weights import write_tensors
from gscan_agents.training.best_weights import BestWeights
from gscan_agents.training.checkpoint import Checkpoint
from gscan_agents.training.step import take_step
from gscan_env import Dataset, GscanError
from gscan_env.records.behaviour import if_possible
from gscan_env.records.training import Progress
from gscan_env.utils.progress import progress_bar

CHECKPOINT_SECONDS = 15.0
_STEPS_BETWEEN_LOGS = 25


class Trainer:
    """Trains one run. Making a trainer builds the model and the learner, and touches no file."""

    def __init__(self, run: Run, dataset: Dataset, device: str) -> None:
        self._run, self._dataset, self._config = run, dataset, run.config
        torch.manual_seed(self._config.seed)
        self._model = run.new_model().to(device)
        train = dataset.nonempty("train")
        self._learner = run.trainable.agent.learner(self._config, self._model, train)
        run.parameters = sum(parameter.numel() for parameter in self._model.parameters())

        dev = dev_or_train(dataset)
        if dev is train:
            warnings.warn(
                "the data has no dev split, so the best checkpoint is picked on train", stacklevel=2
            )
        dev = self._learner.scored_on(dev).sample(self._config.dev_examples)
        self._best = BestWeights(self._model, self._learner, run.task, dev)

    def run(self, show_progress: bool) -> None:
        """Train until the budget is spent. The caller holds the lock of the run's folder."""
        self._load_checkpoint()
        if self._spent() < 1:
            self._mark_unfinished()
            self._take_steps(show_progress)
        self._finish()

    def _take_steps(self, show_progress: bool) -> None:
        run, config, progress = self._run, self._config, self._run.progress
        # The clocks go on from where the checkpoint left them.
        wall_start = time.monotonic() - progress.seconds
        cpu_start = time.process_time() - progress.cpu_seconds
        last_save, dev_note = progress.seconds, ""

        # TensorBoard forgets the steps that an interrupted run took after its checkpoint.
        log = SummaryWriter(str(run.folder / LOG_FOLDER), purge_step=progress.step + 1)
        averages = _Averages(log)
        with log, progress_bar(f"training {run.kind}", 1, show_progress) as advance:
            spent = self._spent()
            advance(spent)
            while spent < 1:
                # 1. The learner takes one step.
                metrics = take_step(self._model, self._learner, config.seed, progress.step, spent)
                progress.step += 1
                progress.seconds = round(time.monotonic() - wall_start, 3)
                progress.cpu_seconds = round(time.process_time() - cpu_start, 3)
                spent_before, spent = spent, self._spent()
                averages.add(metrics)

                # 2. At even intervals of the budget, the last at its end, dev scores the model.
                is_due = int(spent * config.evaluations) > int(spent_before * config.evaluations)
                if is_due:
                    score = self._best.evaluate(progress, metrics)
                    log.add_scalar("dev/exact_match", score, progress.step)
                    dev_note = f"dev {score:.1f}"
                if is_due or progress.step % _STEPS_BETWEEN_LOGS == 0:
                    averages.write(progress.step)

                # 3. A checkpoint bounds the work that is lost if the process is killed.
                if is_due or progress.seconds - last_save >= CHECKPOINT_SECONDS:
                    # On Windows a viewer may have a file open. The next save tries again.
                    with suppress(PermissionError):
                        self._save_tensors()
                        run.save(run.folder / RUN_FILE)
                    last_save = progress.seconds
                advance(spent - spent_before, f"step {progress.step:,}  {dev_note}")

    def _finish(self) -> None:
        """Save the finished run, with what is needed to recognise its model later."""
        run, progress = self._run, self._run.progress
        progress.finished = True
        if progress.problems is None:
            with self._best.loaded():
                progress.problems = [str(problem) for problem in self._learner.problems()]
        self._save_tensors()
        run.model_checksum = run.weights
        if run.trainable.is_own and run.behaviour is None:
            run.behaviour = if_possible(lambda: best_model_behaviour(run, self._dataset))
        run.save(run.folder / RUN_FILE)
        for problem in progress.problems:
            print(f"Caveat: {problem}", file=sys.stderr)

    def _spent(self) -> float:
        """Return the share of the budget that is gone, by steps or by time, from 0 to 1."""
        if self._learner.finished:
            return 1.0
        config, progress = self._config, self._run.progress
        by_steps = progress.step / config.steps if config.steps else 0.0
        by_time = progress.seconds / 60 / config.minutes if config.minutes else 0.0
        return min(max(by_steps, by_time), 1.0)

    def _load_checkpoint(self) -> None:
        run, path = self._run, self._run.folder / CHECKPOINT_FILE
        if not path.exists():
            run.progress = Progress()
            return
        checkpoint = Checkpoint.read(path)
        # A finished run's record and its checkpoint were written from the same progress.
        if run.model_checksum and checkpoint.progress != run.progress:
            raise GscanError(
                f"{path} is not the checkpoint that this run wrote. Restore it, or train in a new "
                "folder"
            )
        run.fill(self._model, checkpoint.model)
        self._learner.restore(checkpoint.learner)
        self._best.tensors = checkpoint.best
        run.progress = checkpoint.progress

    def _mark_unfinished(self) -> None:
        """Take back what was recorded of a finished run, before its files change."""
        run = self._run
        was_finished = run.model_checksum is not None
        run.progress.finished, run.progress.problems = False, None
        run.model_checksum, run.behaviour = None, None
        if was_finished:
            run.save(run.folder / RUN_FILE)

    def _save_tensors(self) -> None:
        run, best = self._run, self._best.tensors
        if self._learner.reads_target:
            run.progress.read_target = True
        checkpoint = Checkpoint(self._model.state_dict(), self._learner.state(), best, run.progress)
        checkpoint.write(run.folder / CHECKPOINT_FILE, run.version)
        if best:
            write_tensors(run.folder / MODEL_FILE, best)


class _Averages:
    """Collects the metrics of several steps, and writes their means to TensorBoard."""

    def __init__(self, log: SummaryWriter) -> None:
        self._log = log
        self._values: dict[str, list[float]] = defaultdict(list)

    def add(self, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            self._values[name].append(value)

    def write(self, step: int) -> None:
        for name, values in self._values.items():
            self._log.add_scalar(f"train/{name}", np.mean(values), step)
        self._values.clear()
