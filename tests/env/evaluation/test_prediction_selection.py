"""The answers to a sample or to a filter are scored on those examples, and on no others."""

import json

import numpy as np
import pytest

from gscan_env import GscanError, Oracle, Result, evaluate, score_predictions


def right_answers(examples, **entries):
    return [
        {"split": examples.name, "index": index, "prediction": [a.text for a in example.actions]}
        | entries
        for index, example in zip(examples.indices.tolist(), examples, strict=True)
    ]


def test_the_answers_to_an_export_with_a_limit_are_scored_as_that_sample(gscan, here, saved, data):
    gscan("export", "--split", "A", "--limit", 20, "--out", "a.npz")
    exported = data["A"][np.load("a.npz")["index"]]

    result = score_predictions(saved(right_answers(exported)), data)

    scores = result.splits["random"]
    assert (scores["examples"], scores["exact_match"], scores["caveats"]) == (20, 100, [])
    sampled = evaluate(Oracle(), data, "A", limit=20)
    assert (result.limit, scores["outcomes"]) == (20, sampled.splits["random"]["outcomes"])


@pytest.mark.parametrize("limit", [20, None])
def test_the_answers_to_a_filtered_export_are_scored_with_that_filter(
    gscan, here, saved, data, limit
):
    exported = data["A"].filter(verb="walk", length=3).sample(limit)
    command = "score", saved(right_answers(exported)), "--dataset", "compositional"
    assert "give the same --filter" in gscan(*command)

    gscan(*command, "--filter", "verb=walk", "--filter", "length=3", "--json", "r.json")

    result = Result.read("r.json")
    scores = result.splits["random"]
    assert (scores["examples"], scores["exact_match"]) == (len(exported), 100)
    assert (result.filter, result.limit) == ({"verb": "walk", "length": 3}, limit)


def test_a_filter_that_does_not_fit_the_file_is_refused(saved, data):
    walks, pulls = data["A"].filter(verb="walk").sample(5), {"verb": "pull"}
    with pytest.raises(GscanError, match="Give --dataset"):
        score_predictions(saved(right_answers(walks)), filter=pulls)
    with pytest.raises(GscanError, match="not in the selection"):
        score_predictions(saved(right_answers(walks)), data, filter=pulls)

    stated = right_answers(walks, selection={"filter": {"verb": "walk"}, "limit": 5})
    with pytest.raises(GscanError, match="Leave --filter out"):
        score_predictions(saved(stated), data, filter=pulls)


def test_answers_that_are_no_sample_are_scored_on_the_whole_split(saved, data):
    result = score_predictions(saved(right_answers(data["A"][:20])), data)
    assert (result.limit, result.splits["random"]["missing"]) == (None, len(data["A"]) - 20)


def test_an_unanswered_example_of_a_stated_selection_is_wrong(saved, data):
    selection = {"filter": {"verb": "walk"}, "limit": 20, "seed": 3}
    answers = right_answers(data["A"].filter(verb="walk").sample(20, 3), selection=selection)

    result = score_predictions(saved(answers[:15]), data)

    scores = result.splits["random"]
    assert (scores["exact_match"], scores["missing"]) == (75, 5)
    assert (result.filter, result.limit, result.seed) == ({"verb": "walk"}, 20, 3)
    assert any("only a part" in caveat for caveat in scores["caveats"])


@pytest.mark.parametrize("options", [[], ["--dataset", "compositional"]])
def test_a_predictions_file_keeps_its_sample(gscan, here, options):
    sample = "--split", "A", "C", "--limit", 7, "--seed", 2
    gscan("evaluate", "oracle", *sample, "--predictions", "p.json")
    gscan("score", "p.json", *options, "--json", "r.json")

    result = Result.read("r.json")
    assert (result.limit, result.seed) == (7, 2)
    assert [(s["examples"], s["exact_match"]) for s in result.splits.values()] == [(7, 100)] * 2


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"limit": 5, "seed": 1}, "not in the selection"),
        ({"limit": 0}, "limit of a selection"),
        ({"limt": 5}, "Did you mean 'limit'"),
        ({"filter": {"verbb": "walk"}}, "verbb"),
        ("five", "looks like"),
    ],
)
def test_a_wrong_selection_is_refused(saved, data, selection, message):
    answers = right_answers(data["A"].sample(5), selection=selection)
    with pytest.raises(GscanError, match=message):
        score_predictions(saved("\n".join(map(json.dumps, answers))), data)


def test_the_replies_to_exported_chats_are_scored_as_their_selection(gscan, here, saved, data):
    gscan("export", "--split", "C", "--filter", "verb=pull", "--limit", 8, "--out", "c.jsonl")
    rows = [json.loads(line) for line in (here / "c.jsonl").read_text().splitlines()]
    replies = [row | {"reply": row["completion"][0]["content"]} for row in rows]

    scores = score_predictions(saved(replies), data).splits["red_squares"]

    assert (scores["examples"], scores["exact_match"]) == (8, 100)
