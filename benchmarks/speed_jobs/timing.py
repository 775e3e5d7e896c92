"""The ways of timing that the jobs share."""

import multiprocessing
import os
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

SEED = 0
REPEATS = 5
ROUNDS = 21


def median_seconds(work, repeats=REPEATS):
    """Return how long a call of `work` takes."""
    return float(np.median(timeit.repeat(work, number=1, repeat=repeats)))


def single_rate(name, steps=30_000):
    """Return the steps a second of one environment under random actions, with its resets."""
    env = gym.make(name)
    env.reset(seed=SEED)
    actions = np.random.default_rng(SEED).integers(env.action_space.n, size=steps)

    def work():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return round(steps / median_seconds(work))


@cache
def cartpole_rate():
    """Return the steps a second of Gymnasium's CartPole, which is the most common yardstick."""
    return single_rate("CartPole-v1")


class Contender(NamedTuple):
    """Something to be timed beside others."""

    step: Callable
    """Takes an array with one action for each environment."""
    action_count: int
    steps_a_round: int


def stepping_batch(envs, steps_a_round):
    """Return a contender that steps a batched environment."""
    envs.reset(seed=SEED)
    return Contender(envs.step, envs.single_action_space.n, steps_a_round)


def stepping_one(env, steps_a_round):
    """Return a contender that steps a single environment, and resets it when it has ended."""
    env.reset(seed=SEED)

    def step(actions):
        _, _, terminated, truncated, _ = env.step(actions[0])
        if terminated or truncated:
            env.reset()

    return Contender(step, env.action_space.n, steps_a_round)


def copying(envs, steps_a_round):
    """Return a contender that only copies a batch's observation, which no step can beat."""
    observation, _ = envs.reset(seed=SEED)

    def copy(_actions):
        return {key: array.copy() for key, array in observation.items()}

    return Contender(copy, 1, steps_a_round)


def rates_of(contenders, env_count):
    """Return the steps a second of each contender, summed over its environments.

    They take turns over many short rounds, so that a busy moment on the machine hits all alike.
    """
    rng = np.random.default_rng(SEED)
    rates = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            shape = contender.steps_a_round, env_count
            actions = rng.integers(contender.action_count, size=shape)
            start = time.perf_counter()
            for row in actions:
                contender.step(row)
            rates[name].append(actions.size / (time.perf_counter() - start))
    return {name: round(np.median(each)) for name, each in rates.items()}


class Cost(NamedTuple):
    """What some work takes in a process of its own."""

    seconds: float
    peak_mb: int


def in_new_process(work, warm_up):
    """Return the cost of `work`. `warm_up` runs before the clock starts, so that it can compile."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_cost_of, work, warm_up).result()


def with_empty_cache(work):
    """Run `work` with an empty cache of datasets."""
    with tempfile.TemporaryDirectory() as empty:
        os.environ["GSCAN_CACHE_DIR"] = empty
        work()


def _cost_of(work, warm_up):
    warm_up()
    start = time.perf_counter()
    work()
    return Cost(round(time.perf_counter() - start, 3), round(_peak_mb()))


def _peak_mb():
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, ru_maxrss would include the parent process.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3

    import resource  # Windows lacks it, and the jobs that need no memory should still run there.

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
