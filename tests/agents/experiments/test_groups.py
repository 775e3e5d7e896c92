"""Which results share a row."""

import json
from pathlib import Path

import pytest
from shared import MODEL, ROOT

from gscan_agents import write_report
from gscan_agents.experiments.groups import grouped
from gscan_env import Oracle, Planner, RandomPolicy, Result, Task, evaluate


class Walker(Planner):
    neutral_settings = ("workers",)

    def __init__(self, steps=1, workers=8, seed=0, **reported):
        self.steps, self.workers, self.seed = steps, workers, seed
        vars(self).update(reported)

    def plan(self, observation):
        return [["walk"] * (self.steps + getattr(self, "extra", 0))] * len(observation["grid"])


@pytest.fixture
def rows(data):
    """Scores policies under one label, and returns each row's label and number of runs."""

    def score(*policies, seeds=(0, 1, 2), **options):
        results = [
            evaluate(policy, data, "A", limit=30, label="w", training_seed=seed, **options)
            for policy, seed in zip(policies, seeds, strict=False)
        ]
        return [(group.label, len(group.results)) for group in grouped(results)]

    return score


def test_seeds_are_averaged_whatever_the_number_of_workers(rows):
    assert rows(Walker(workers=2), Walker(workers=8, seed=1)) == [("w", 2)]
    assert rows(RandomPolicy(0), RandomPolicy(1), seeds=[None, None]) == [("w", 2)]


def test_other_arguments_are_not_averaged(rows):
    assert rows(Walker(1), Walker(3)) == [("w, steps 1", 1), ("w, steps 3", 1)]


def test_without_seeds_two_policies_are_not_averaged_and_a_repeat_counts_once(rows):
    policies = Walker(extra=0), Walker(extra=2), Walker(extra=0)
    assert rows(*policies, seeds=[None] * 3) == [("w", 1), ("w #2", 1)]


def test_other_served_models_are_not_averaged(rows):
    unknown, one, other = (Walker(identity=each) for each in ({}, {"m": ["a", "b"]}, {"m": ["c"]}))
    assert rows(one, other, one) == [("w, m a, b", 2), ("w, m c", 1)]
    assert len(rows(unknown, one, other)) == 3


def test_seeds_that_share_their_answers_are_one_run(rows):
    assert rows(*(Walker(answers_id=each) for each in "aab")) == [("w", 2)]


def test_other_views_are_not_averaged(rows):
    views = Walker(), Walker(view="egocentric"), Walker(view="egocentric", view_size=3)
    assert len(rows(*views)) == 3


def test_models_of_an_own_loop_go_by_their_layers(rows, data, here):
    names = {}
    exec(MODEL, names)
    narrow, again, wide = (names["Mine"](Task.of(data), width) for width in (4, 4, 6))
    policies = (model.as_policy(Task.of(data)) for model in (narrow, again, wide))
    assert [count for _, count in rows(*policies, quick=True)] == [2, 1]


def test_old_results_of_a_language_model_are_grouped_likewise(saved):
    old = json.loads((ROOT / "tests/fixtures/v2/result.json").read_text())

    def read(seed, workers, served_by, tokens):
        about = {"served_by": [served_by], "usage": {"completion_tokens": tokens}}
        changes = {"training_seed": seed, "settings": {"workers": workers}, "language_model": about}
        return Result.read(saved(old | changes, "r.json"))

    results = read(0, 2, "a", 5), read(1, 8, "a", 5), read(2, 8, "a", 6), read(3, 8, "b", 7)
    assert [group.seeds for group in grouped(results)] == [["0", "2"], ["3"]]


def test_a_sampled_dataset_is_named_wherever_its_scores_stand(data, here):
    evaluate(Oracle(), data.sample(50, seed=3), "A", label="o").save("r.json")
    result = Result.read("r.json")
    write_report(".", "r.md")
    assert "samples of 50 by seed 3" in result.table().title
    assert "samples of 50 by seed 3" in Path("r.md").read_text("utf-8")
    assert result.examples("random").digest == data["A"].sample(50, 3).digest
