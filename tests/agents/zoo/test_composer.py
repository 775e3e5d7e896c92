from dataclasses import replace

import numpy as np
import pytest
import torch

import gscan_env
from gscan_agents import check_agent, load_agent
from gscan_agents.zoo.composer import senses
from gscan_agents.zoo.composer.agent import AGENT
from gscan_agents.zoo.composer.machine import Machine
from gscan_agents.zoo.composer.manner import Manner
from gscan_env import Dataset, Example, Task, roll_out
from gscan_env.evaluation.rollout import insight_into
from gscan_env.language.vocabulary import END, Vocabulary


def test_it_learns_every_split_with_words_and_channels_permuted(data, monkeypatch):
    rng, words, channels = (
        np.random.default_rng(0),
        data.vocabulary.words,
        senses.attribute_channels,
    )
    shuffled = Vocabulary((*words[: END + 1], *map(str, rng.permutation(words[END + 1 :]))))
    order = rng.permutation(len(channels(16)))
    monkeypatch.setattr(senses, "attribute_channels", lambda count: channels(count)[order])
    commands = data.table.commands.shown_in(shuffled, Task.of(data).command_length)
    permuted = Dataset(replace(data.table, commands=commands, reopen=None), data.rows)
    assert (permuted["A"][:9].tokens != data["A"][:9].tokens).mean() > 0.5

    torch.manual_seed(0)
    config, task = AGENT.config(steps=600, batch_size=32), Task.of(permuted)
    model = AGENT.model(config, task)
    learner = AGENT.learner(config, model, permuted["train"])
    for step in range(config.steps):
        learner.step(step, step / config.steps)
    scores = {
        name: roll_out(model.policy(task), permuted[name].sample(200)).exact_match.mean()
        for name in permuted.test_splits
    }
    assert min(scores.values()) > 0.95, scores


def test_it_keeps_the_contract(small_file):
    check_agent("composer", data={"dataset": small_file})


def test_the_machine_sums_over_hidden_paths():
    machine = Machine([(0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 1, 1)])
    chances = torch.tensor([[0.5, 0.2, 0.3, 1.0]] * 3)
    surprise = machine.surprise(chances, np.array([0, 1, 1]), np.array([0, 0, 1]))
    assert surprise.neg().exp().tolist() == pytest.approx([0.5 * 0.3 + 0.2 * 1.0, 0.3])


def test_the_replay_shows_the_target(data):
    examples = data["dev"].sample(300)
    targets = senses.replayed(examples.step_grids, examples.training_arrays()["actions"])[0]
    assert np.array_equal(targets, examples.targets)


@pytest.mark.parametrize(("name", "resampling"), [("reascan", 4), ("spatial", 1)])
def test_the_shipped_models_resolve_relations_that_they_never_saw(name, resampling):
    data = gscan_env.load(name, resampling=resampling)
    policy = load_agent(f"composer-{name}", data)
    for split in data.test_splits:
        assert roll_out(policy, data[split].sample(200)).exact_match.mean() > 0.9, split


def test_no_word_can_hold_back_the_manner_of_another():
    manner = Manner(words=2, longest=4)
    table = torch.stack([torch.full_like(manner.words[0], weight) for weight in (4.0, -9.0)])
    alone, together = manner.read(torch.tensor([[1.0, 0], [1, 1]]), table[None])[0]
    assert torch.equal(alone, together)


def test_it_tells_what_it_does(data, gscan):
    text = " ".join(gscan("explain", "composer").split())
    assert "cautiously inserts turn left, turn right, turn right, turn left" in text
    assert "yellow points at yellow" in text
    scene = Example("walk to a red circle hesitantly", (0, 0), [("circle", "red", 2, 0, 2)])
    one = Dataset.from_examples({"test": [scene]})["A"]
    rollouts = roll_out(policy := load_agent("composer", one), one)
    insight = insight_into(policy, one)
    assert (insight.notes, insight.marked) == ({"pointer": "row 1, column 3"}, [1, 3])
    frames = rollouts.frames(0, insight=insight)
    assert [frame.word_attention.argmax() for frame in frames[:6]] == [5, 4, 3, 2, 1, 0]
    assert frames[7].notes["proposal"] == "walk facing east"
