"""What a release does, as plain data. Every probe goes through the public interface alone."""

import contextlib
import hashlib
import json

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
    dataset = gscan_env.load(**DATA[name])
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


def episodes(reward, wrapper):
    """A seeded run of mostly the expert's actions, and the space in which it is observed."""
    env = WRAPPERS[wrapper](gym.make("gSCAN-v0", split="A", reward=reward, max_steps=25))
    noise, seen = np.random.RandomState(0), [env.reset(seed=11)[0]]
    for _ in range(120):
        action = env.unwrapped.expert_action() if noise.rand() < 0.93 else noise.randint(7)
        *step, info = env.step(action)
        seen += [step, [info[key] for key in _INFO]]
        if step[2] or step[3]:
            seen.append(env.reset()[0])
    space = env.observation_space
    return [digest(seen), gym.spaces.flatdim(space), type(space).__name__]


def batches(mode):
    env = gym.make_vec("gSCAN-v0", 5, split="H", reward="goal", autoreset_mode=mode)
    noise, seen = np.random.RandomState(0), [env.reset(seed=2)[0]]
    for _ in range(150):
        actions = np.where(noise.rand(5) < 0.93, env.expert_actions(), noise.randint(7, size=5))
        *step, info = env.step(actions)
        seen += [step, [info[key] for key in _INFO]]
    return digest(seen)


def scores(policy):
    dataset = gscan_env.load("dataset.txt.gz")
    result = gscan_env.evaluate(policy(dataset), dataset, ["A", "G"])
    metrics = ("examples", "exact_match", "token_accuracy", "goal_reached")
    return [split[metric] for split in result["splits"].values() for metric in metrics]


def run(folder, name):
    """A run folder's scores, and what it measures two steps after it is resumed."""
    with contextlib.chdir(folder):
        before = scores(lambda dataset: gscan_agents.load_agent(f"./{name}", dataset))
        about = json.loads((folder / name / "run.json").read_text())
        steps = about["progress"]["step"] + 2
        data = {"dataset": "dataset.txt.gz"}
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
