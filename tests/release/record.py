"""Records what a release does, for `test_release.py` to hold later code to.

Usage, with that release installed: python tests/release/record.py tests/fixtures/VERSION
"""

import contextlib
import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import probes
from stable_baselines3 import PPO

import gscan_env
from gscan_agents import train
from gscan_agents.sb3 import POLICY_KWARGS, GscanVecEnv

SEQ2SEQ = {"hidden": 16, "embedding": 4, "channels": 1, "batch_size": 16, "learning_rate": 0.02}
PIPELINE = {"hidden": 8, "embedding": 4, "batch_size": 16, "learning_rate": 0.02}
WITH_A_PAPER = {
    "seq2seq": SEQ2SEQ,
    "seq2seq-blind": SEQ2SEQ,
    "modular-gru": SEQ2SEQ | {"experts": 2, "load_balancing": 0.1},
    "modular-gru-5": SEQ2SEQ,
    "modular-gru-10": SEQ2SEQ,
    "pipeline": PIPELINE,
    "pipeline-augmented": PIPELINE | {"adverbs": 3, "per_adverb": 10},
}
RUNS = {
    f"{kind}-{recipe}": (kind, recipe, settings)
    for kind, settings in WITH_A_PAPER.items()
    for recipe in ("cpu", "paper")
} | {
    "imitation-cpu": ("imitation", "cpu", {"width": 16, "batch_size": 8}),
    "ppo-cpu": ("ppo", "cpu", {"width": 16, "envs": 16, "rollout": 8, "batch_size": 32}),
    "inducer-cpu": ("inducer", "cpu", {}),
}


def store_things():
    """Fill the current folder with what a user would keep."""
    gscan_env.write_dataset(gscan_env.load(resampling=1).sample(60), "dataset.txt.gz")
    for name, (kind, recipe, settings) in RUNS.items():
        data = {"dataset": "dataset.txt.gz"}
        if kind == "pipeline-augmented":
            settings = settings | {"reuse": f"pipeline-{recipe}"}
        train(kind, name, recipe=recipe, data=data, steps=40, evaluations=1, **settings)
        shutil.rmtree(Path(name, "tensorboard"))
        about = Path(name, "run.json")
        about.write_text(about.read_text().replace(f"{Path.cwd()}/", ""))
    small = POLICY_KWARGS | {"features_extractor_kwargs": {"features_dim": 16}}
    env = GscanVecEnv(4, reward="dense")
    model = PPO("MultiInputPolicy", env, 0.01, n_steps=16, policy_kwargs=small, seed=0)
    model.learn(2048).save("sb3.zip")
    os.environ["MINARI_DATASETS_PATH"] = str(Path("minari").resolve())
    gscan_env.export_minari("gscan/red-v0", limit=3, split="C", k=2, reward="dense")


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    if (out / "release.json").exists():
        sys.exit(f"{out} holds a release already, and that is never recorded again")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        store_things()
        with tarfile.open(out / "stored.tar.xz", "w:xz", preset=9) as archive:
            for path in sorted(Path().iterdir()):
                archive.add(path, filter=anonymous)
        record = {
            "interface": probes.interface(),
            "commands": probes.commands(),
            "data": {name: probes.data(name) for name in probes.DATA},
            "episodes": {
                f"{reward}, {wrapper}": probes.episodes(reward, wrapper)
                for reward in probes.REWARDS
                for wrapper in probes.WRAPPERS
            },
            "batches": {mode: probes.batches(mode) for mode in ("NextStep", "SameStep")},
            "runs": {name: probes.run(Path(scratch), name) for name in RUNS},
            "sb3": probes.sb3_model(Path(scratch)),
        }
    sections = (
        f" {json.dumps(title)}: {{\n"
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
        + "\n }"
        for title, part in record.items()
    )
    (out / "release.json").write_text("{\n" + ",\n".join(sections) + "\n}\n")
    shutil.copytree(Path(gscan_env.__file__).parents[1] / "demos", out / "demos")
