"""What a release does, as plain data. Every probe goes through the public interface alone."""

import contextlib
import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np

import gscan_agents
import gscan_env
from gscan_env import wrappers

DATA = {
    "compositional": {},
    "k and seed": {"k": 5, "seed": 3, "resampling": 1},
    "length": {"dataset": "length"},
    "small grid": {"grid_size": 4, "resampling": 2, "k": 0},
    "extra adverbs": {"resampling": 1, "extra_adverbs": 150, "per_adverb": 40},
    "held-out adverbs": {
        "resampling": 1,
        "k": 3,
        "adverbs": {"warily": "move -> stay move"},
        "extra_adverbs": 6,
        "adverb_types": ["cautious", "detour"],
        "per_adverb": 50,
        "held_out": ["warily", "manner2"],
    },
    "adverbs on the length set": {"dataset": "length", "resampling": 1, "extra_adverbs": 8},
    "re-wired": {"rewired": 4, "resampling": 1},
}
WRAPPERS = {
    "none": lambda env: env,
    "flat": wrappers.FlatObservation,
    "pixels": wrappers.PixelObservation,
    "pixels of 50": lambda env: wrappers.PixelObservation(env, 50),
    "captions": wrappers.CaptionObservation,
    "blind captions": lambda env: wrappers.CaptionObservation(env, "colors", blind=True),
    "text": wrappers.TextObservation,
}
REWARDS = ("exact", "goal", "dense")


def data(name):
    return about_data(DATA[name])


def about_data(options):
    dataset = gscan_env.load(**options)
    return {
        "fingerprint": dataset.fingerprint,
        "sizes": {split: len(examples) for split, examples in dataset.items()},
        "source": dataset.source,
        "k": dataset.k,
        "vocabulary": digest(dataset.vocabulary.words),
    }


def digest(value):
    def plain(array):
        return [str(array.dtype), array.tolist()]

    return hashlib.sha256(json.dumps(value, default=plain, sort_keys=True).encode()).hexdigest()[
        :16
    ]


_INFO = ("index", "exact_match", "goal_reached", "is_success")
# What release 1 did in the next two probes: the expert's actions with some noise, a digit each.
# They are replayed, so that the probes hold whatever the expert does after a wrong action.
_TAKEN = json.loads((Path(__file__).parents[1] / "fixtures/v1/actions.json").read_text())


def episodes(reward, wrapper):
    """A seeded run of mostly the expert's actions, and the space in which it is observed."""
    env = WRAPPERS[wrapper](gym.make("gSCAN-v0", split="A", reward=reward, max_steps=25))
    seen = [env.reset(seed=11)[0]]
    for action in _TAKEN["episodes"][reward]:
        *step, info = env.step(int(action))
        seen += [step, [info[key] for key in _INFO]]
        if step[2] or step[3]:
            seen.append(env.reset()[0])
    space = env.observation_space
    return [digest(seen), gym.spaces.flatdim(space), type(space).__name__]


def batches(mode):
    env = gym.make_vec("gSCAN-v0", 5, split="H", reward="goal", autoreset_mode=mode)
    seen = [env.reset(seed=2)[0]]
    for actions in zip(*_TAKEN["batches"][mode], strict=True):
        *step, info = env.step(np.array([int(action) for action in actions]))
        seen += [step, [info[key] for key in _INFO]]
    return digest(seen)


def scores(policy, file="dataset.txt.gz", splits=("A", "G")):
    dataset = gscan_env.load(file)
    result = gscan_env.evaluate(policy(dataset), dataset, list(splits))
    metrics = ("examples", "exact_match", "token_accuracy", "goal_reached")
    return [split[metric] for split in result["splits"].values() for metric in metrics]


def run(folder, name, file="dataset.txt.gz", splits=("A", "G"), trained_on_file=True):
    """A run folder's scores on a file, and what it measures two steps after it is resumed."""
    with contextlib.chdir(folder):
        before = scores(lambda dataset: gscan_agents.load_agent(f"./{name}", dataset), file, splits)
        about = json.loads((folder / name / "run.json").read_text())
        steps = about["progress"]["step"] + 2
        data = {"dataset": file} if trained_on_file else None
        resumed = gscan_agents.train(about["kind"], name, data=data, steps=steps)
    last = resumed["progress"]["curve"][-1]
    return {"scores": before, "resumed": {k: v for k, v in last.items() if k != "minutes"}}


def sb3_model(folder):
    from stable_baselines3 import PPO

    from gscan_agents.sb3 import GscanVecEnv, SB3Policy

    with contextlib.chdir(folder):
        model = PPO.load("sb3.zip", GscanVecEnv(4, reward="dense"))
        before = scores(lambda _: SB3Policy(model))
    return {"scores": before, "steps": model.learn(64, reset_num_timesteps=False).num_timesteps}


def check_resumed(name, now, then):
    """Hold what a resumed run logs against what it logged in the release that stored it."""
    import pytest

    if name.startswith(("imitation", "kept-data", "ppo")):
        # These learners draw other batches than they did, so only rough figures carry over.
        assert (now["step"], now["dev"]) == (then["step"], pytest.approx(then["dev"], abs=5)), (
            now,
            then,
        )
        if name.startswith("ppo"):
            assert now["actions"] == then["actions"], (now, then)
            assert now["entropy"] == pytest.approx(then["entropy"], rel=0.3), (now, then)
        else:
            assert now["loss"] == pytest.approx(then["loss"], rel=0.15), (now, then)
    else:
        measured = {key: now[key] for key in then}  # More may be logged today.
        assert measured == pytest.approx(then, rel=1e-3, abs=1e-4)
