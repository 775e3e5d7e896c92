"""Speed and memory, each as a ratio to a yardstick measured in the same run, on one thread.

Usage: python benchmarks/speed.py [JOB ...] [--json FILE]
Run it on an idle machine. `read` needs 2 GB of disk; `batched` and `pixels` add Minigrid and
EnvPool if they are installed.
"""

import argparse
import json
import multiprocessing
import os
import shlex
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import gymnasium as gym
import numpy as np

import gscan_env
from gscan_env.records.hardware import hardware
from gscan_env.utils.files import write_json

SEED, REPEATS, ROUNDS = 0, 5, 21
BABYAI = "BabyAI-GoToLocal-v0"


def median_seconds(work, repeats=REPEATS):
    return float(np.median(timeit.repeat(work, number=1, repeat=repeats)))


def single_rate(name, steps=30_000):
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
    return single_rate("CartPole-v1")


def batch_rates(contenders, count):
    """Each contender is (step, number of actions, steps a round).

    They take turns over many short rounds, so that a busy moment on the machine hits all alike.
    """
    rng, rates = np.random.default_rng(SEED), {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, (step, choices, steps) in contenders.items():
            actions = rng.integers(choices, size=(steps, count))
            start = time.perf_counter()
            for row in actions:
                step(row)
            rates[name].append(actions.size / (time.perf_counter() - start))
    return {name: round(np.median(each)) for name, each in rates.items()}


def _measured(work):
    """Seconds, and the peak memory in MB. Compiling happens before the clock starts."""
    gscan_env.load(grid_size=3, resampling=1)
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    if (status := Path("/proc/self/status")).exists():  # Linux's ru_maxrss includes the parent's
        peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3
    else:
        import resource  # Windows lacks it

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return round(seconds, 3), round(peak)


def in_new_process(work):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work).result()


def single():
    rate = single_rate("gSCAN-v0")
    return {
        "steps_a_second": rate,
        "cartpole": cartpole_rate(),
        "ratio": round(rate / cartpole_rate(), 2),
    }


def _first_seconds(name):
    code = f"import gymnasium; env = gymnasium.make({name!r}); env.reset(); env.step(0)"
    with tempfile.TemporaryDirectory() as empty:
        caches = os.environ | {"NUMBA_CACHE_DIR": empty, "GSCAN_CACHE_DIR": empty}
        run = partial(subprocess.run, [sys.executable, "-c", code], env=caches, check=True)
        return timeit.repeat(run, number=1, repeat=2)


def first_use():
    """A new process makes an environment and steps it: with empty caches, and then again."""
    rounds = [_first_seconds("gscan_env:gSCAN-v0") + _first_seconds("CartPole-v1") for _ in "abc"]
    first, again, cartpole, _ = np.median(rounds, axis=0).round(2).tolist()
    return {"seconds": first, "again": again, "ratio": round(first / cartpole, 1)}


def generate():
    seconds, peak = in_new_process(partial(gscan_env.load, seed=1))
    return {"seconds": seconds, "cartpole_steps": round(seconds * cartpole_rate()), "peak_mb": peak}


def _json_load(path):
    with path.open() as file:
        json.load(file)


def read():
    data, folder = gscan_env.load(), Path(os.environ["GSCAN_CACHE_DIR"])
    whole, tenth = folder / "whole.txt", folder / "tenth.txt"
    gscan_env.write_dataset(data, whole)
    gscan_env.write_dataset(
        gscan_env.Dataset(data.table, {k: r[::10] for k, r in data.rows.items()}), tenth
    )
    seconds, peak = in_new_process(partial(gscan_env.load, whole))
    per_byte = seconds / whole.stat().st_size
    # json.load holds all that it reads in memory, so it gets the tenth.
    ours, standard = (
        in_new_process(partial(f, tenth))[0] / tenth.stat().st_size
        for f in (gscan_env.load, _json_load)
    )
    return {
        "file_mb": round(whole.stat().st_size / 1e6),
        "seconds": seconds,
        "peak_mb": peak,
        "per_byte_over_json_load": round(per_byte / standard, 2),
        "per_byte_over_a_tenth": round(per_byte / ours, 2),
        "reopen_seconds": in_new_process(partial(gscan_env.load, whole))[0],
    }


def oracle():
    data = gscan_env.load()
    seconds = median_seconds(lambda: gscan_env.evaluate(gscan_env.Oracle(), data), 3)
    return {"seconds": round(seconds, 2), "cartpole_steps": round(seconds * cartpole_rate())}


def _batched_row(count):
    steps, contenders = min(500, 200_000 // count), {}
    for label, name, arguments in (
        ("cartpole", "CartPole-v1", {}),
        ("grid_12", "gSCAN-v0", {"dataset": "length"}),
        ("in_place_6", "gSCAN-v0", {"copy": False}),
        ("grid_6", "gSCAN-v0", {}),
    ):
        env = gym.make_vec(name, count, **arguments)
        observation, _ = env.reset(seed=SEED)
        contenders[label] = env.step, env.single_action_space.n, steps
    contenders["copying_6"] = lambda _: {k: v.copy() for k, v in observation.items()}, 1, steps
    if find_spec("envpool"):
        import envpool

        pool = envpool.make_gymnasium(BABYAI, num_envs=count, num_threads=1, seed=SEED)
        pool.reset()
        contenders["envpool"] = pool.step, 7, max(steps // 25, 1)
    return batch_rates(contenders, count)


def batched():
    result = {
        "steps_a_second": {count: _batched_row(count) for count in (1, 16, 256, 1024, 4096, 16_384)}
    }
    row = result["steps_a_second"][1024]
    result["ratio_to_cartpole"] = round(row["grid_6"] / row["cartpole"], 2)
    result["ratio_to_copying"] = round(row["grid_6"] / row["copying_6"], 2)
    if find_spec("minigrid"):  # it has no batched form, so its rate is the same at every count
        result["minigrid"] = single_rate(f"minigrid:{BABYAI}", 1000)
    return result


def _stepping(env):
    """One environment as a contender of `batch_rates`."""
    env.reset(seed=SEED)

    def step(actions):
        if any(env.step(actions[0])[2:4]):
            env.reset()

    return step, env.action_space.n


def pixels():
    one = gym.make("gSCAN-v0", observation="pixels")
    side = one.observation_space["image"].shape[0]
    contenders = {"one": (*_stepping(one), 2000)}
    contenders["cartpole"] = *_stepping(gym.make("CartPole-v1")), 2000
    if find_spec("minigrid"):
        from minigrid.wrappers import RGBImgObsWrapper

        env = gym.make(f"minigrid:{BABYAI}")
        env = RGBImgObsWrapper(env, tile_size=side // env.unwrapped.width)
        assert env.observation_space["image"].shape == one.observation_space["image"].shape
        contenders["minigrid"] = *_stepping(env), 100
    rates = batch_rates(contenders, 1)
    batch = gym.make_vec("gSCAN-v0", 256, observation="pixels")
    batch.reset(seed=SEED)
    rates |= batch_rates({"batch_256": (batch.step, 7, 40)}, 256)
    ratios = {
        f"{ours}_to_{other}": round(rates[ours] / rates[other], 2)
        for ours in ("one", "batch_256")
        for other in ("minigrid", "cartpole")
        if other in rates
    }
    return {"side": side, "steps_a_second": rates, **ratios}


def endless():
    contenders = {}
    for name, new_scenes in (("stored", False), ("endless", True)):
        env = gym.make_vec("gSCAN-v0", 1024, endless=new_scenes)
        env.reset(seed=SEED)
        # A round is long enough to use up several stocks of scenes, so that making them counts.
        contenders[name] = env.step, 7, 1500
    rates = batch_rates(contenders, 1024)
    return {"steps_a_second": rates, "ratio": round(rates["endless"] / rates["stored"], 2)}


def relations():
    result = {}
    for name in ("spatial", "reascan"):
        gscan_env.load(name, resampling=1)  # compiles
        seconds, peak = in_new_process(partial(gscan_env.load, name))
        steps = round(seconds * cartpole_rate())
        result[name] = {"seconds": seconds, "cartpole_steps": steps, "peak_mb": peak}
    return result


def training():
    """Loss and gradients of the baseline at batch 200, on the same batches and weights."""
    from gscan_agents.lookup.kinds import find_kind
    from gscan_agents.zoo.seq2seq.model import Seq2Seq

    data, result = gscan_env.load(), {}
    batches = [data["train"][200 * i : 200 * (i + 1)] for i in range(3)]

    def work(model, plain):
        for batch in batches:
            model.loss(batch.tokens, batch.grids, batch.actions, plain).backward()

    for recipe in ("paper", "cpu"):
        model = Seq2Seq(find_kind("seq2seq").config(recipe, {}), gscan_env.Task.of(data))
        work(model, False)
        fused, plain = (
            600 / median_seconds(partial(work, model, plain), 3) for plain in (False, True)
        )
        result[recipe] = {
            "fused": round(fused),
            "plain": round(plain),
            "ratio": round(fused / plain, 1),
        }
    return result


def scoring():
    """The shipped baseline on all of A to H, beside the plain decoder on every 200th example."""
    from gscan_agents import load_agent, open_run

    data, model = gscan_env.load(), open_run("seq2seq").best_model().eval()
    policy, few = load_agent("seq2seq", data), [data[name][::200] for name in "ABCDEFGH"]
    gscan_env.evaluate(policy, data, limit=1)  # compiles
    seconds = median_seconds(lambda: gscan_env.evaluate(policy, data), 1)
    plain = median_seconds(lambda: [model.decode(e.tokens, e.grids, 120, True) for e in few], 3)
    return {"seconds": round(seconds), "ratio": round(200 * plain / seconds, 1)}


JOBS = {
    job.__name__: job
    for job in (
        first_use,
        single,
        generate,
        read,
        oracle,
        batched,
        pixels,
        endless,
        relations,
        training,
        scoring,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    parser.add_argument("--json")
    arguments = parser.parse_args()
    if strange := set(arguments.jobs) - set(JOBS):
        parser.error(f"unknown jobs {sorted(strange)}; choose from {', '.join(JOBS)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GSCAN_CACHE_DIR"] = scratch
        results = {}
        for name in arguments.jobs or JOBS:
            results[name] = JOBS[name]()
            print(name, json.dumps(results[name]), flush=True)
        about = {"command": shlex.join(["python", *sys.argv]), "seed": SEED, "hardware": hardware()}
        about |= {
            "fingerprint": gscan_env.load().fingerprint,
            "budget": f"one thread; medians of up to {REPEATS}, or {ROUNDS} for batches",
        }
    if arguments.json:
        write_json(
            arguments.json, {"format": "gscan-env speed", "version": 1, **about, "jobs": results}
        )
