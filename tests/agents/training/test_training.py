import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

import gscan_env
from gscan_agents import load_agent, open_run, train
from gscan_agents.layers.batches import Batches
from gscan_agents.runs import weights
from gscan_agents.training import loop as trainer
from gscan_env import GscanError

TINY = {
    "seq2seq": {"hidden": 16, "channels": 4, "batch_size": 8, "dropout": 0.2},
    "modular-gru-5": {"hidden": 16, "channels": 4, "batch_size": 8, "recipe": "paper"},
    "pipeline": {"hidden": 16, "batch_size": 8, "adverbs": 2},
    "imitation": {"width": 16, "batch_size": 4, "dagger": 0.3},
    "ppo": {"width": 16, "envs": 4, "rollout": 8, "batch_size": 16},
    "attention-sil": {
        "width": 16,
        "envs": 64,
        "batch_size": 8,
        "reward": "goal",
        "dev_examples": 4,
    },
}


def ending(folder):
    curve = [point | {"minutes": 0} for point in open_run(folder).progress.curve]
    tensors = weights.read_tensors(folder / "checkpoint.safetensors")[0]
    return curve, {name: tensor.tolist() for name, tensor in tensors.items()}


@pytest.fixture
def short(small_file):
    def run(kind, folder, **changes):
        settings = {"steps": 6, "evaluations": 2, "dev_examples": 8, **TINY[kind], **changes}
        return train(kind, folder, data={"dataset": small_file}, **settings)

    return run


@pytest.mark.parametrize("kind", TINY)
@pytest.mark.parametrize("writes", [0, 3, 4])
def test_an_interrupted_run_ends_as_an_unbroken_one(short, tmp_path, monkeypatch, kind, writes):
    short(kind, tmp_path / "whole")
    write, left = weights.atomic_write, iter(range(writes))

    def fail_in_time(path):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return write(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
        patch.setattr(weights, "atomic_write", fail_in_time)
        short(kind, tmp_path / "broken")
    train(kind, tmp_path / "broken")
    assert ending(tmp_path / "broken") == ending(tmp_path / "whole")
    models = [(tmp_path / name / "model.safetensors").read_bytes() for name in ("broken", "whole")]
    assert models[0] == models[1]


def test_a_killed_process_resumes(short, tmp_path, gscan):
    command = short("seq2seq", tmp_path / "whole", steps=60, evaluations=6)["command"].split()
    command[command.index("--out") + 1] = str(tmp_path / "killed")
    with subprocess.Popen([sys.executable, "-m", "gscan_agents", *command[1:]]) as process:
        while process.poll() is None and not (tmp_path / "killed/model.safetensors").exists():
            time.sleep(0.005)
        process.kill()
    assert not open_run(tmp_path / "killed").progress.finished
    gscan(*command[1:])
    assert ending(tmp_path / "killed") == ending(tmp_path / "whole")
    assert list((tmp_path / "killed/tensorboard").iterdir())


def test_nothing_of_a_users_is_overwritten(short, tmp_path, small_file):
    short("imitation", run := tmp_path / "run")
    before = ending(run)
    for changes in ({"seed": 1}, {"recipe": "paper"}, {"data": {"k": 2}}):
        with pytest.raises(GscanError, match="holds a run with"):
            train("imitation", run, **changes)
    with pytest.raises(GscanError, match="holds a run with kind"):
        train("seq2seq", run)
    with FileLock(run / ".lock"), pytest.raises(GscanError, match="another process"):
        train("imitation", run)
    with pytest.raises(GscanError, match="not a run folder"):
        train("imitation", tmp_path)
    train("imitation", run)
    assert ending(run) == before
    assert train("imitation", run, steps=9)["progress"]["step"] == 9
    (run / "checkpoint.safetensors").unlink()
    with pytest.raises(GscanError, match="left as it is"):
        train("imitation", run)


def test_minutes_replace_the_recipes_steps(tmp_path, small_file):
    run = train("imitation", tmp_path, data={"dataset": small_file}, minutes=0.005, evaluations=1)
    assert run["settings"]["steps"] is None
    assert run["progress"]["finished"]
    assert run["progress"]["seconds"] >= 0.3


def test_checkpoints_that_do_not_fit(short, tmp_path, document, saved, data):
    short("imitation", run := tmp_path / "run")
    document["examples"]["test"][0]["command"] += ",gingerly"
    with pytest.raises(GscanError, match=r"another vocabulary.*gingerly"):
        gscan_env.evaluate(load_agent(run, odd := gscan_env.load(saved(document))), odd, "A")

    about = json.loads((run / "run.json").read_text())
    for name, content, message in [
        ("model.safetensors", "cut", "damaged"),
        ("run.json", "{", "damaged"),
        ("run.json", json.dumps(about | {"version": 99}), "Upgrade"),
        ("run.json", json.dumps(about | {"settings": {"width": 3}}), "do not fit"),
    ]:
        (shutil.copytree(run, tmp_path / "copy", dirs_exist_ok=True) / name).write_text(content)
        with pytest.raises(GscanError, match=message):
            load_agent(tmp_path / "copy", data)


def test_words_keep_their_meaning_when_token_ids_shift(tmp_path, document, saved):
    for record in (r for records in document["examples"].values() for r in records):
        record["command"] = record["command"].replace("circle", "zork")
    narrow = gscan_env.load(saved(document, "narrow.txt"))
    wide = saved(document | {"nouns": document["nouns"] | {"aaa": "square"}}, "wide.txt")
    train("imitation", tmp_path / "run", data={"dataset": wide}, steps=60, evaluations=1)
    results = [
        gscan_env.evaluate(load_agent(tmp_path / "run", d), d)
        for d in (narrow, gscan_env.load(wide))
    ]
    assert results[0]["splits"] == results[1]["splits"]


def test_imitation_learns_and_ppo_starts_from_it(tmp_path):
    cloned = train("imitation", tmp_path / "bc", steps=400, evaluations=1, dev_examples=300)
    assert cloned["progress"]["best_dev"] > 70
    settings = {"steps": 1, "envs": 64, "dev_examples": 300, "learning_rate": 1e-5}
    tuned = train("ppo", tmp_path / "rl", start_from=str(tmp_path / "bc"), **settings)
    assert tuned["progress"]["best_dev"] == pytest.approx(cloned["progress"]["best_dev"], abs=3)


def test_batches_cover_every_item_once_a_pass(data):
    dev = data["dev"][:3700]
    batches = Batches(3700, 100, 0, keys=dev.command_ids, group=4, lengths=dev.lengths, bucket=3)
    passes = [[i for step in range(37 * n, 37 * n + 37) for i in batches[step]] for n in range(2)]
    assert passes[0] != passes[1]
    assert sorted(passes[0]) == sorted(passes[1]) == list(range(3700))


def test_a_folder_with_a_shipped_models_name(short, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short("imitation", "imitation")
    assert open_run("./imitation").progress.step == 6
    with pytest.warns(UserWarning, match="write ./imitation"):
        assert open_run("imitation").progress.step > 6


UNFITTED = """
import torch, gscan_env, gscan_agents as ga

class Counter(ga.Model):
    def __init__(self, config, task):
        super().__init__()
        self.register_buffer("count", torch.zeros(()))

    def policy(self, task):
        return gscan_env.Oracle() if self.count == 1 else gscan_env.RandomPolicy()

class Counting(ga.Learner):
    def __init__(self, config, model, train):
        self.model = model

    def step(self, number, spent):
        self.model.count += 1

    def problems(self):
        return [f"It has only counted to {self.model.count:.0f}."]

AGENT = ga.Agent(ga.Config, {}, Counter, Counting)
"""


def test_problems_are_those_of_the_best_weights_and_stand_beside_the_scores(
    here, saved, small_file, capsys
):
    saved(UNFITTED, "mine.py")
    run = train("mine.py:AGENT", "run", data={"dataset": small_file}, steps=3, evaluations=3)
    sentence = "It has only counted to 1."
    assert (run.progress.best_step, open_run("run").progress.problems) == (1, [sentence])
    assert f"Caveat: {sentence}" in capsys.readouterr().err
    assert open_run("run").origin.caveats == [sentence]
    assert weights.read_tensors(Path("run/checkpoint.safetensors"))[0]["model/count"] == 3


def test_a_run_that_was_replaced_meanwhile_is_not_written_to(short, tmp_path, monkeypatch):
    short("imitation", run := tmp_path / "run")
    short("imitation", other := tmp_path / "other", seed=1)
    before, make = ending(other), trainer.Trainer.__init__

    def swap_and_make(self, *arguments):
        run.rename(tmp_path / "set aside")
        other.rename(run)
        make(self, *arguments)

    monkeypatch.setattr(trainer.Trainer, "__init__", swap_and_make)
    with pytest.raises(GscanError, match="another process has just written"):
        train("imitation", run, steps=9)
    assert (ending(run), open_run(run).settings["seed"]) == (before, 1)
