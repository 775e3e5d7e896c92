import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

import gscan_env
from gscan_agents import load_agent, open_run, train
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.zoo.pipeline.agent import OriginalLearner, PipelineLearner
from gscan_agents.zoo.pipeline.model import Pipeline
from gscan_agents.zoo.pipeline.overlap import overlap
from gscan_agents.zoo.pipeline.stages import describe, true_stages
from gscan_env import Action, Dataset, Example, GscanError, Program, Task, evaluate, load
from gscan_env.evaluation.rollout import roll_out


@pytest.mark.parametrize(
    ("adverb", "plan"),
    [
        ("", "walk, walk, turn right, walk"),
        ("cautiously", "walk, walk, turn right, walk"),
        ("while spinning", "East, East, South"),
        ("while zigzagging", "East, South, East"),
    ],
)
def test_plans_are_egocentric_or_on_the_compass(adverb, plan):
    example = Example(f"push a circle {adverb}", (3, 2), [("circle", "red", 3, 4, 4)])
    stages = true_stages(Dataset.from_examples({"train": [example]})["train"])
    assert (describe(stages.plans[0]), describe(stages.interactions[0])) == (plan, "push, push")


def test_only_transformation_sees_the_extra_adverbs(data):
    config = find_kind("pipeline-augmented").config("cpu", {"adverbs": 8, "per_adverb": 30})
    trainers = PipelineLearner(config, Pipeline(config, Task.of(data)), data["dev"])._trainers
    assert [len(trainer._train) - len(data["dev"]) for trainer in trainers.values()] == [
        0,
        0,
        0,
        240,
    ]
    for condition in data.held_out.values():
        assert not trainers["transformation"]._train.matches(condition).any()


def test_subsets_of_the_extra_adverbs():
    def programs(**settings):
        return find_kind("pipeline-augmented").config("cpu", settings).programs

    assert (
        len(programs(keep_types="cautious")) + len(programs(keep_types="spinning,zigzag,detour"))
        == 150
    )
    assert set(programs(drop_within=2)) < set(programs(drop_within=1)) < set(programs())


@pytest.mark.parametrize("recipe", ["cpu", "paper"])
def test_modules_are_reused_unchanged(recipe, small_file, tmp_path):
    common = {
        "data": {"dataset": small_file},
        "recipe": recipe,
        "steps": 2,
        "evaluations": 1,
        "hidden": 16,
        "dev_examples": 4,
    }
    train("pipeline", tmp_path / "a", **common)
    train("pipeline", tmp_path / "b", **common, seed=1, adverbs=3, reuse=str(tmp_path / "a"))
    first, second = (open_run(tmp_path / name).best_model() for name in "ab")
    for name in ("perception", "navigation", "interaction"):
        assert all(
            map(torch.equal, first.chain[name].parameters(), second.chain[name].parameters())
        )
    with pytest.raises(GscanError, match="other sizes"):
        train("pipeline", tmp_path / "c", **common | {"hidden": 8}, reuse=str(tmp_path / "a"))


@pytest.mark.parametrize("broken", ["perception", "navigation", "transformation"])
def test_failures_are_laid_at_the_right_module(broken):
    data = load(k=5)
    policy = load_agent("pipeline-augmented", data)
    for parameter in policy._policy._model.chain[broken].parameters():
        parameter.data.neg_()
    scores = evaluate(policy, data, "A", limit=60)["splits"]["random"]
    modules = scores["modules"]
    assert [name for name, module in modules.items() if module["exact_match"] < 90] == [broken]
    assert modules[broken]["failures_caused"] >= 50
    assert sum(m["failures_caused"] for m in modules.values()) == round(
        60 * (1 - scores["exact_match"] / 100)
    )


def test_remembered_outputs_equal_fresh_ones():
    data = load(k=5)
    examples, used = data["D"].sample(24), load_agent("pipeline-augmented", data)
    roll_out(used, data["A"].sample(200))
    together = roll_out(used, examples, batch_size=7).actions
    for i in range(len(examples)):
        alone = roll_out(used._policy._model.policy(Task.of(data)), examples[i : i + 1]).actions
        assert together[i].tolist() == alone[0].tolist()


def original(data, kind="pipeline-original", recipe="paper", **settings):
    torch.manual_seed(0)
    return Pipeline(find_kind(kind).config(recipe, settings), Task.of(data)).eval()


def test_the_published_parameter_counts(data):
    modules = [*original(data).chain.values()]
    modules.append(original(data, "pipeline-original-augmented").chain["transformation"])
    counts = [sum(p.numel() for p in module.parameters()) for module in modules]
    assert counts == [258_079, 235_525, 309_575, 306_625, 4_512_350]


@pytest.mark.parametrize(
    ("module", "reads"),
    [
        ("navigation", {"command", "pose", "target"}),
        ("interaction", {"command", "grid", "target"}),
        ("transformation", {"command", "plan"}),
    ],
)
def test_each_published_module_has_the_papers_inputs_and_no_others(data, module, reads):
    batch, others = data["dev"][:6], data["dev"][6:12]
    truth, other = true_stages(batch), true_stages(others)
    reworded = batch.tokens.copy()
    reworded[:, 2] = 8  # neither the first word nor the last
    changes = {
        "command": (reworded, batch.grids, truth),
        "grid": (batch.tokens, others.grids, truth),
        "pose": (batch.tokens, batch.grids, replace(truth, poses=other.poses)),
        "target": (batch.tokens, batch.grids, replace(truth, targets=other.targets)),
        "plan": (batch.tokens, batch.grids, replace(truth, plans=other.plans)),
    }
    part = original(data, recipe="cpu").chain[module]

    def encoded(commands, grids, stages):
        encoding = part.encode(commands, part.inputs(grids, stages))
        return [tensor.tolist() for tensor in encoding if tensor is not None]

    usual = encoded(batch.tokens, batch.grids, truth)
    assert {name for name, inputs in changes.items() if encoded(*inputs) != usual} == reads


def test_each_published_module_keeps_its_own_best_weights(small_file, tmp_path, monkeypatch):
    scores, weights = iter([(9, 1), (5, 2)]), []

    def part_scores(self, dev):
        weights.append(copy.deepcopy(self._model.state_dict()))
        return dict(zip(("perception", "navigation"), next(scores), strict=True))

    monkeypatch.setattr(OriginalLearner, "part_scores", part_scores)
    settings = {"steps": 2, "evaluations": 2, "hidden": 16, "shares": {}, "dev_examples": 2}
    train("pipeline-original", tmp_path, data={"dataset": small_file}, **settings)
    best = open_run(tmp_path).best_model().state_dict()
    for key, moment in (("perception.to_heading.0.bias", 0), ("navigation.to_start.bias", 1)):
        assert [torch.equal(best[key], each[key]) for each in weights] == [moment == 0, moment == 1]


def test_verb_weights_change_what_interaction_draws_and_no_other_module(data, monkeypatch):
    model = original(data, recipe="cpu", verb_weights={"walk": 1e-9}, shares={}, hidden=16)
    walk, drawn = model.vocabulary.words.index("walk"), {}
    for name, module in model.chain.items():

        def loss(commands, *rest, name=name, real=module.loss):
            drawn[name] = (commands == walk).any()
            return real(commands, *rest)

        monkeypatch.setattr(module, "loss", loss)
    OriginalLearner(model.config, model, data["dev"]).step(0, 0.0)
    assert [name for name, walks in drawn.items() if not walks] == ["interaction"]
    for weights, message in (({"pul": 1}, "pull"), ({"pull": 0}, "above 0")):
        with pytest.raises(GscanError, match=message):
            original(data, verb_weights=weights)


def test_transformation_alone_has_batches_of_its_own(data, monkeypatch):
    model = original(data, recipe="cpu", transformation_batch=24, shares={}, hidden=16)
    drawn = {}
    for name, module in model.chain.items():

        def loss(commands, *rest, name=name, real=module.loss):
            drawn[name] = commands
            return real(commands, *rest)

        monkeypatch.setattr(module, "loss", loss)
    OriginalLearner(model.config, model, data["dev"]).step(0, 0.0)
    assert [len(commands) for commands in drawn.values()] == [128, 128, 128, 24]
    assert len({command.tobytes() for command in drawn["transformation"]}) > 12


def test_the_overlap_of_an_extra_adverb_with_h(data):
    after_the_turn = Program.parse("move -> turn_left turn_left turn_left turn_left move")
    found = overlap([Program.parse("move -> stay move"), after_the_turn], data["H"])["overlap"]
    # Spinning before a turn and after it are the same actions unless the turn is to the right.
    leftward = 100 * (data["H"].actions.padded() != Action.TURN_RIGHT).all(1).mean()
    assert found == {"percent": round(leftward, 2), "program": str(after_the_turn)}
    kind = find_kind("pipeline-augmented")
    for seed in range(3):
        kept = kind.config("cpu", {"drop_alike": True, "seed": seed}).programs
        assert overlap(kept, data["H"].sample(300))["overlap"]["percent"] == 0


def test_transformation_meets_spinning_about_as_often_as_an_extra_adverb():
    data, settings = gscan_env.load(k=5, resampling=1), {"adverbs": 4, "per_adverb": 200}
    kind = find_kind("pipeline-original-augmented")
    config = kind.config("cpu", settings | {"own_share": 2.0, "repeats": 20})
    learner = kind.agent.learner(config, kind.model(config, Task.of(data)), data["train"])
    trainer = learner._trainers["transformation"]
    rows = np.concatenate([trainer._batches[i] for i in range(len(trainer._train) // 48)])
    names, which = trainer._train[rows].attribute("adverb")
    met = dict(zip(names.tolist(), np.bincount(which), strict=False))
    assert met["while spinning"] / met["augmented 0"] == pytest.approx(2, rel=0.1)
    assert met["cautiously"] / met["augmented 0"] == pytest.approx(5 * 20 / 200, rel=0.1)
