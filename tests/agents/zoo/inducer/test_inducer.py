import ast
from pathlib import Path

import pytest

import gscan_env
from gscan_agents import load_agent, open_run, train
from gscan_agents.inducer import teach
from gscan_agents.zoo import inducer
from gscan_agents.zoo.inducer.induction import induce
from gscan_env import Example, GscanError, Program, Task, evaluate, load
from gscan_env.data import demonstrations as oracle
from gscan_env.datasets.gscan.grammar import GscanGrammar
from gscan_env.language.vocabulary import ENGLISH


def lowest_score(policy, data):
    return min(
        scores["exact_match"] for scores in evaluate(policy, data, limit=300)["splits"].values()
    )


@pytest.mark.parametrize("world", [None, 0, 1])
def test_it_learns_with_no_oracle_from_noisy_triples(world, tmp_path, monkeypatch, gscan):
    arguments = {"k": 5, "rewired": world, "resampling": 1}
    data = load(**arguments)
    monkeypatch.delattr(oracle, "demonstrate")
    monkeypatch.setattr(GscanGrammar, "resolve", None)
    run = train("inducer", tmp_path, data=arguments, examples=1500, corrupt=0.05, dev_examples=50)
    assert run.progress.problems == []
    assert lowest_score(load_agent(tmp_path, data), data) == 100
    assert str(data.language.adverbs["while spinning"]) in gscan("explain", tmp_path)


def test_shuffled_answers_give_no_rules(tmp_path, gscan):
    error = gscan(
        "train",
        "inducer",
        "--out",
        tmp_path,
        "--set",
        "corrupt=1",
        "--set",
        "examples=12",
        fails=True,
    )
    assert "found no consistent rules" in error
    assert not (tmp_path / "model.safetensors").exists()


def test_a_program_with_a_rule_for_each_symbol():
    text = "walk -> stay walk; push -> push turn_left turn_right; pull -> stay stay pull"
    sample = load(adverbs={"oddly": text}, per_adverb=50_000)["train"].sample(500)
    rules = induce(Task.of(sample), sample.tokens, sample.grids, sample.actions)
    assert rules.adverbs["oddly"] == Program.parse(text)


def test_teaching_reports_what_one_example_leaves_open():
    east = Example(
        "walk to a circle warily", (0, 0), [("circle", "red", 1, 0, 1)], actions="stay,walk"
    )
    rules = teach("inducer", [east])
    assert str(rules.adverbs["warily"]) == "move -> stay move"
    assert "not ruled out: Move -> stay Move" in str(rules)
    south = Example(
        "walk to a circle warily",
        (0, 0),
        [("circle", "red", 1, 1, 0)],
        actions="stay,turn right,walk",
    )
    rules = teach("inducer", [east, south])
    assert (str(rules.adverbs["warily"]), rules.rivals.get("warily")) == ("Move -> stay Move", None)
    with pytest.raises(GscanError, match="no consistent rules"):
        teach(
            "inducer", [Example(east.command, east.agent, east.objects, actions="walk,walk,pull")]
        )


def test_the_shipped_inducer_works_on_any_grid():
    for data in (load(grid_size=3, resampling=1), gscan_env.load("length")):
        assert lowest_score(load_agent("inducer", data), data) == 100


def test_its_source_holds_no_word_of_the_vocabulary():
    for path in Path(inducer.__file__).parent.glob("*.py"):
        texts = {
            node.value
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Constant)
        }
        assert not texts & set(ENGLISH), path


@pytest.mark.parametrize(("examples", "seed"), [(50, 12), (50, 14), (30, 0), (30, 9), (30, 23)])
def test_a_word_that_only_stands_beside_an_adverb_gets_no_program(tmp_path, examples, seed):
    train("inducer", tmp_path, data={"k": 5}, seed=seed, examples=examples, dev_examples=5)
    assert set(open_run(tmp_path).best_model().rules.adverbs) <= set(load().language.adverbs)


def test_training_names_an_adverb_for_which_it_finds_no_program(tmp_path):
    # The search tries runs of up to four gestures, and this one has five.
    options = {"resampling": 1, "adverbs": {"slowly": "move -> stay stay stay stay stay move"}}
    run = train("inducer", tmp_path, data=options, examples=300, dev_examples=5)
    assert run.progress.problems == [
        "The inducer does not reproduce most of its training examples with 'slowly'."
    ]


@pytest.mark.parametrize("agent", ["inducer", "composer"])
def test_a_policy_made_without_a_run_refuses_the_egocentric_view(agent, data):
    examples = data["dev"][:2]
    policy = open_run(agent).best_model().policy(Task.of(examples))
    with pytest.raises(GscanError, match="cannot read view='egocentric'"):
        gscan_env.roll_out(policy, examples, view="egocentric")
