import inspect
import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from shared import ROOT

import gscan_env
from gscan_agents import check_agent, load_agent, open_run, train
from gscan_agents.zoo.composer.agent import AGENT
from gscan_agents.zoo.composer.features import GridReader
from gscan_agents.zoo.composer.hmm import Arc, HiddenMarkovModel
from gscan_agents.zoo.composer.labels import Demonstrations, labels_of
from gscan_agents.zoo.composer.manner import Manner
from gscan_agents.zoo.composer.network import Composer
from gscan_agents.zoo.composer.unfitted import unfitted_words
from gscan_env import Dataset, Example, Planner, Task, roll_out
from gscan_env.evaluation.rollout import insight_into
from gscan_env.language.vocabulary import END, Vocabulary


def test_it_learns_every_split_with_words_and_channels_permuted(data, monkeypatch):
    rng = np.random.default_rng(0)
    words = data.vocabulary.words
    shuffled = Vocabulary((*words[: END + 1], *map(str, rng.permutation(words[END + 1 :]))))
    commands = data.table.commands.shown_in(shuffled, Task.of(data).command_length)
    permuted = Dataset(replace(data.table, commands=commands, reopen=None), data.rows)
    assert (permuted["A"][:9].tokens != data["A"][:9].tokens).mean() > 0.5

    torch.manual_seed(0)
    config, task = AGENT.config(steps=600, batch_size=32), Task.of(permuted)
    model = AGENT.model(config, task)
    channels = model.reader._attribute_channels
    monkeypatch.setattr(model.reader, "_attribute_channels", rng.permutation(channels))
    learner = AGENT.learner(config, model, permuted["train"])
    for step in range(config.steps):
        learner.step(step, step / config.steps)
    scores = {
        name: roll_out(model.policy(task), permuted[name].sample(200)).exact_match.mean()
        for name in permuted.test_splits
    }
    assert min(scores.values()) > 0.95, scores
    assert learner.problems() == []


def test_it_keeps_the_contract(small_file):
    check_agent("composer", data={"dataset": small_file})


def test_the_forward_algorithm_equals_a_sum_over_all_hidden_paths():
    arcs = [Arc(0, 0, 0), Arc(0, 0, 1), Arc(0, 1, 0), Arc(1, 1, 1), Arc(1, 0, 0)]
    symbols, sequence = np.array([1, 0, 1, 0, 0, 1]), np.array([0, 1, 1, 1, 2, 2])
    probabilities = 0.1 + torch.rand(6, 2, len(arcs), generator=torch.Generator().manual_seed(0))

    expected = torch.zeros(3, 2)
    for number in range(3):
        steps = np.flatnonzero(sequence == number).tolist()
        for indices in itertools.product(range(len(arcs)), repeat=len(steps)):
            path = [arcs[index] for index in indices]
            states = [0] + [arc.destination for arc in path]
            is_connected = [arc.source for arc in path] == states[:-1]
            if is_connected and [arc.symbol for arc in path] == symbols[steps].tolist():
                expected[number] += probabilities[steps, :, list(indices)].prod(0)

    nll = HiddenMarkovModel(arcs).nll(probabilities, symbols, sequence)
    assert torch.allclose(nll, -expected.log(), atol=1e-5)


def test_decoding_picks_the_likeliest_symbol_and_not_the_likeliest_arc():
    arcs = [Arc(0, 0, 0, tag=7), Arc(0, 1, 0, tag=8), Arc(0, 1, 1, tag=9), Arc(1, 0, 1)]
    hmm = HiddenMarkovModel(arcs)
    decoded = hmm.decode_step(hmm.initial_belief(1), torch.tensor([[0.4, 0.24, 0.36, 1.0]]))
    assert (decoded.symbols.tolist(), decoded.tags.tolist()) == ([1], [9])
    assert decoded.belief[0].tolist() == pytest.approx([0.4, 0.6])


def test_the_replay_shows_the_target(data):
    examples = data["dev"].sample(300)
    targets = labels_of(Demonstrations.of(examples), GridReader(examples.world)).targets
    assert np.array_equal(targets, examples.targets)


@pytest.mark.parametrize(("name", "resampling"), [("reascan", 4), ("spatial", 1)])
def test_the_shipped_models_resolve_relations_that_they_never_saw(name, resampling):
    data = gscan_env.load(name, resampling=resampling)
    policy = load_agent(f"composer-{name}", data)
    for split in data.test_splits:
        assert roll_out(policy, data[split].sample(200)).exact_match.mean() > 0.9, split
    run = open_run(f"composer-{name}")
    assert AGENT.learner(run.config, run.best_model(), data["train"]).problems() == []


def test_no_word_can_hold_back_the_manner_of_another():
    manner = Manner(vocabulary_size=2, longest_run=4)
    table = torch.stack([torch.full_like(manner.word_weights[0], weight) for weight in (4.0, -9.0)])
    alone, together = manner.of_commands(torch.tensor([[1.0, 0], [1, 1]]), table[None]).begin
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


def test_training_names_the_adverbs_that_it_cannot_represent(tmp_path, capsys):
    adverbs = {
        "bothly": "move -> stay move turn_left turn_right",
        "walkonly": "walk -> stay walk",
        "warily": "move -> stay turn_right turn_left move",
    }
    options = {"resampling": 1, "adverbs": adverbs}
    run = train("composer", tmp_path, data=options, steps=600, batch_size=32, dev_examples=200)
    assert run.progress.best_dev == 100
    (problem,) = open_run(tmp_path).progress.problems
    assert re.findall(r"'([\w ]+)' \(\d+% right\)", problem) == ["bothly", "walkonly"]
    assert problem in capsys.readouterr().err


def test_the_shipped_model_fits_every_word_of_the_official_data(data):
    run = open_run("composer")
    assert AGENT.learner(run.config, run.best_model(), data["train"]).problems() == []


def test_an_unfitted_word_does_not_get_its_neighbours_named(data):
    examples = data["train"].sample(300)
    tokens, ids = examples.tokens, data.vocabulary.ids
    examples_by_word = {
        word: np.flatnonzero((tokens == ids[word]).any(1)) for word in examples.words
    }
    wrong = set(examples_by_word["hesitantly"].tolist())
    assert len(wrong) > 30  # enough to pull "a" and "circle" below the bar too

    class FailsOneAdverb(Planner):
        def plan(self, observation):
            return [
                [] if i in wrong else examples.actions[i].tolist() for i in range(len(examples))
            ]

    assert unfitted_words(FailsOneAdverb(), examples, examples_by_word) == {"hesitantly": 0.0}


def test_new_runs_store_their_weights_under_the_keys_of_the_shipped_ones():
    run = open_run("composer")
    assert set(run.new_model().state_dict()) == set(load_file(run.folder / "model.safetensors"))


def test_the_manual_has_the_equations_of_the_code():
    page = (ROOT / "docs/composer.md").read_text("utf-8")
    equations = re.findall(r"^ +(\w+ += .*)", inspect.getdoc(Composer.losses), re.M)
    assert len(equations) == 3
    assert "\n".join(equations) in page
