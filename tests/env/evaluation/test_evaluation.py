import json

import numpy as np
import pytest

import gscan_env
from gscan_env import Dataset, Example, GscanError, Oracle, evaluate, score_predictions
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.policy import Replay


class Always:
    def __init__(self, action):
        self.action, self.seen = action, []

    def reset(self, observation):
        self.seen.append(observation)

    def act(self, observation):
        return np.full(len(observation["grid"]), self.action)


@pytest.mark.parametrize("name", ["compositional", "length"])
def test_the_oracle_scores_100_on_every_generated_split(name):
    data = gscan_env.load(name)
    splits = evaluate(Oracle(), data)["splits"]
    assert {key: s["examples"] for key, s in splits.items()} == {
        n: len(data[n]) for n in data.test_splits
    }
    for scores in splits.values():
        assert scores["exact_match"] == scores["token_accuracy"] == scores["goal_reached"] == 100
        for parts in scores["breakdowns"].values():
            assert sum(part["examples"] for part in parts.values()) == scores["examples"]


def test_each_example_is_shown_once_as_observations_alone(data):
    policy = Always(6)
    evaluate(policy, data, "dev", batch_size=1000)
    assert set(policy.seen[0]) == {"grid", "command", "history"}
    assert np.array_equal(np.concatenate([o["grid"] for o in policy.seen]), data["dev"].grids)


@pytest.mark.parametrize(
    ("letters", "kind", "accuracy", "goal"),
    [
        ("WWWPP", None, 100, 100),
        ("WWWP", "wrong push count", 80, 0),
        ("WWWPPS", "wrong manner", 83.3333, 100),
        ("RW", "wrong object", 20, 0),
        ("WW", "wrong route", 40, 0),
        ("WWWPP" + "S" * 200, "never stopped", 4.1667, 0),
    ],
    ids=lambda value: str(value)[:12],
)
def test_scores_and_kinds_of_failure(letters, kind, accuracy, goal):
    scene = Example(
        "push a circle", (0, 0), [("circle", "red", 1, 0, 3), ("square", "red", 1, 1, 0)]
    )
    policy = Replay(Ragged.of([["LRWPQS".index(letter) for letter in letters]]))
    scores = evaluate(policy, Dataset.from_examples({"test": [scene]}))["splits"]["random"]
    assert (scores["token_accuracy"], scores["goal_reached"]) == (accuracy, goal)
    assert [name for name, found in scores["failures"].items() if found["examples"]] == [
        kind
    ] * bool(kind)
    assert {name: list(parts) for name, parts in scores["breakdowns"].items()} == {
        "verb": ["push"], "adverb": ["none"], "phrase": ["circle"],
        "direction": ["e"], "distance": ["3"], "length": ["5"],
    }  # fmt: skip


def test_a_bad_policy_is_named(data):
    with pytest.raises(GscanError, match=r"act\(\).*unknown action 9"):
        evaluate(Always(9), data, "A", limit=3)


def test_score_recomputes_what_evaluate_wrote(gscan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "walker.py").write_text(
        "class Walker:\n"
        "    def act(self, o):\n"
        "        return 2 + 4 * ((o['history'][:, -1] == 2) & (o['command'][:, 0] == 3))\n"
    )
    gscan(
        "evaluate",
        "walker:Walker",
        "--split",
        "A",
        "c",
        "--limit",
        400,
        "--json",
        "a.json",
        "--predictions",
        "p.json",
    )
    records = json.loads((tmp_path / "p.json").read_text())
    (tmp_path / "p.json").write_text(
        json.dumps([r | {"exact_match": True, "accuracy": 1} for r in records])
    )
    gscan("score", "p.json", "--json", "b.json")
    first, second = (
        json.loads((tmp_path / name).read_text())["splits"] for name in ("a.json", "b.json")
    )
    assert first == second
    assert list(first) == ["random", "red_squares"]
    assert first["random"]["token_accuracy"] > 0
    assert 0 < first["random"]["failures"]["never stopped"]["examples"] < 400


def test_the_authors_prediction(reference, reference_json, saved):
    name = "public/example-prediction.json"
    scores = score_predictions(reference / name)["splits"]["predictions"]
    assert (scores["token_accuracy"], scores["exact_match"]) == (68.75, 0)
    record = reference_json(name)[0]
    with pytest.raises(GscanError, match="record 1: actions are a list"):
        score_predictions(saved([record, record | {"prediction": 3}]))


def test_a_slow_first_action_gives_no_estimate(data):
    told = []
    gscan_env.roll_out(gscan_env.Oracle(), data["A"][:5], advance=told.append)
    assert told == [0, 5]
