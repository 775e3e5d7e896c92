import pytest
import torch

from gscan_agents import load_agent, open_run, train
from gscan_agents.training.kinds import find_kind
from gscan_agents.zoo.pipeline.agent import PipelineLearner
from gscan_agents.zoo.pipeline.model import Pipeline
from gscan_agents.zoo.pipeline.stages import spell, true_stages
from gscan_env import Dataset, Example, GscanError, Task, evaluate, load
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
    assert (spell(stages.plans[0]), spell(stages.interactions[0])) == (plan, "push, push")


def test_only_transformation_sees_the_extra_adverbs(data):
    config = find_kind("pipeline-augmented").config("cpu", {"adverbs": 8, "per_adverb": 30})
    courses = PipelineLearner(config, Pipeline(config, Task.of(data)), data["dev"])._courses
    assert [len(course._train) - len(data["dev"]) for course in courses.values()] == [0, 0, 0, 240]
    assert not any(met.any() for met in courses["transformation"]._train.conditions().values())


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
