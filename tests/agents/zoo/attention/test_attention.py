"""The four attention agents learn, and from nothing but what they are said to learn from."""

import numpy as np
import pytest
import torch

import gscan_env
from gscan_agents import check_agent, load_agent
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.training.step import take_step
from gscan_env import Action, Dataset, Example, Task
from gscan_env.evaluation.rollout import insight_into
from gscan_env.toolkit import Episodes

ENVS = {"envs": 128, "rollout": 8, "batch_size": 128, "max_steps": 8, "learning_rate": 0.01}
QUICK = {
    "attention": {"steps": 120, "batch_size": 64},
    "attention-pixels": {
        "steps": 250,
        "batch_size": 32,
        "dropout": 0.0,
        "history_dropout": 0.0,
        "view_size": 3,
    },
    "attention-ppo": {"steps": 30, **ENVS},
    "attention-sil": {"steps": 30, **ENVS},
}


@pytest.fixture(scope="module")
def choices():
    """One object is ahead and another to the right, so the command must be matched to the scene."""
    examples = []
    for ahead, right in [("circle", "square"), ("square", "circle")]:
        objects = [(ahead, "red", 2, 0, 1), (right, "red", 2, 1, 0)]
        examples += [Example(f"walk to a {shape}", (0, 0), objects) for shape in (ahead, right)]
    return Dataset.from_examples({"train": examples})["train"]


def trained(name, examples, **settings):
    kind = find_kind(name)
    config = kind.config("cpu", QUICK[name] | {"width": 32} | settings)
    torch.manual_seed(0)
    model = kind.model(config, Task.of(examples))
    learner = kind.agent.learner(config, model, examples)
    for number in range(config.steps):
        take_step(model, learner, 0, number, number / config.steps)
    learner.before_evaluation()
    return model.eval()


def solves(model, examples):
    return gscan_env.roll_out(model.policy(Task.of(examples)), examples).exact_match.all()


@pytest.mark.parametrize("view", ["egocentric", "world"])
def test_it_learns_from_demonstrations(choices, view):
    assert solves(trained("attention", choices, view=view), choices)


def test_it_learns_with_token_ids_and_channels_permuted(choices, monkeypatch):
    rng, observe = np.random.default_rng(0), Episodes.observe
    task = Task.of(choices, view="egocentric")
    channels, ids = rng.permutation(len(task.channels)), rng.permutation(len(task.vocabulary) - 1)

    def permuted(*arguments):
        seen = observe(*arguments)
        command = np.r_[0, ids + 1][seen["command"]]
        return seen | {"grid": seen["grid"][..., channels], "command": command}

    monkeypatch.setattr(Episodes, "observe", permuted)
    assert solves(trained("attention", choices), choices)


def test_from_pixels_it_is_never_given_the_grid(choices):
    model = trained("attention-pixels", choices)
    given = set()
    model.register_forward_pre_hook(lambda _, arguments: given.update(arguments[0]))
    assert solves(model, choices)
    assert given == {"image", "command", "history", "heading"}


@pytest.mark.parametrize("name", ["attention-ppo", "attention-sil"])
def test_from_a_reward_it_reads_no_demonstration(choices, name, monkeypatch):
    def refuse(*_):
        raise AssertionError("a demonstration was read")

    with monkeypatch.context() as patch:
        patch.setattr(Episodes, "expert_actions", refuse)
        for attribute in ("actions", "lengths", "__iter__"):
            patch.setattr(gscan_env.Examples, attribute, property(refuse))
        model = trained(name, choices, max_steps=None)
    rollouts = gscan_env.roll_out(model.policy(Task.of(choices)), choices)
    assert rollouts.command_reward.min() == 1


def test_a_rare_word_changes_only_its_own_vectors(choices):
    hesitant = choices[0].edited(command="walk to a circle hesitantly")
    spinning = choices[0].edited(command="walk to a circle while spinning")
    models = []
    for rare in (hesitant, spinning):
        train = Dataset.from_examples({"train": [*choices, rare]})["train"]
        models.append(trained("attention", train, steps=5, rare_below=2).state_dict())

    changed = {name for name in models[0] if not torch.equal(models[0][name], models[1][name])}
    assert changed == {"features.words.weight", "features.queries.weight"}
    rows = (models[0]["features.words.weight"] != models[1]["features.words.weight"]).any(1)
    words = np.array(Task.of(train).vocabulary.words)[rows.numpy()]
    assert set(words) == {"hesitantly", "while spinning"}


@pytest.mark.parametrize(
    ("name", "data", "settings"),
    [
        ("attention", {"dataset": "spatial"}, {"view": "world"}),
        ("attention-pixels", {"dataset": "reascan"}, {"batch_size": 4}),
        ("attention-ppo", {"colors": 12, "walls": 4}, {"envs": 4, "rollout": 4}),
    ],
)
def test_it_keeps_the_contract_on_every_benchmark(name, data, settings):
    check_agent(name, data=data | {"resampling": 1}, width=16, **settings)


@pytest.mark.parametrize("name", QUICK)
def test_a_shipped_agent_obeys_and_shows_that_it_attends_to_the_target(name, data):
    policy, examples = load_agent(name, data), data["A"].sample(40)
    assert gscan_env.roll_out(policy, examples).command_reward.mean() > 0.9

    # This agent turns on the way, so its view has to be turned back onto the board.
    one = data["A"].filter(verb="walk", adverb=None, direction="nw", min_distance=5)[:1]
    rollouts = gscan_env.roll_out(policy, one)
    assert {Action.TURN_LEFT, Action.TURN_RIGHT} & set(rollouts.actions[0])
    target = one[0].target
    for frame in rollouts.frames(0, insight=insight_into(policy, one)):
        assert frame.grid_attention[target.row, target.column] > 0.5


def test_a_stored_pixel_model_is_shown_pixels_and_refuses_the_grid(gscan):
    options = "attention-pixels", "--split", "A", "--limit", 2
    assert "exact match" in gscan("evaluate", *options)
    refusal = gscan("evaluate", *options, "--observation", "grid", fails=True)
    assert "reads pixels, not grid" in refusal
