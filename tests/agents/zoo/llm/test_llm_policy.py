import json
from pathlib import Path

import pytest

from gscan_env import export_chats, load


def first_prompt(request):
    return request["messages"][0]["content"]


def test_the_score_and_the_record(server, score, small_file):
    server.script = ["I would rather not."]
    result = score("shots=3")
    scores, about = result.splits["random"], result["language_model"]
    assert (scores["exact_match"], scores["unreadable"]) == (90, 1)
    assert about["served_by"] == ["m-0613"]
    assert about["usage"] == {"prompt_tokens": 90_000, "completion_tokens": 70, "requests": 10}
    assert "->" not in about["prompt"]

    train = load(small_file)["train"]
    assert len(about["shots"]) == 3
    assert all(train[i].mission in first_prompt(server.requests[0]) for i in about["shots"])


def test_settings_reach_the_request(server, score, saved):
    score("explain_adverbs=true", 'request={"reasoning_effort": "low"}')
    assert "move -> move stay" in first_prompt(server.requests[-1])
    assert server.requests[-1]["reasoning_effort"] == "low"

    score("shots=0", f"template={saved('As JSON {a: 1}: {observation}', 'template.txt')}")
    assert first_prompt(server.requests[-1]).startswith("As JSON {a: 1}: Command: ")


@pytest.mark.parametrize("observation", ["text", "pixels"])
def test_a_dialogue(server, score, observation):
    result = score("turns=many", "shots=1", flags=("--observation", observation))
    assert (result.splits["random"]["exact_match"], result.observation) == (100, observation)
    messages = max((request["messages"] for request in server.requests), key=len)
    assert len({json.dumps(message) for message in messages[2::2]}) > 1
    assert ("image_url" in json.dumps(messages[2])) == (observation == "pixels")


def test_the_prompt_of_the_export_is_the_one_that_is_scored(server, score, small_file):
    score("shots=0")
    export_chats(load(small_file)["A"], "a.jsonl")
    exported = [json.loads(line)["prompt"] for line in Path("a.jsonl").read_text().splitlines()]
    assert all(request["messages"] in exported for request in server.requests)


def test_there_is_no_default_address(gscan):
    assert "base_url has no default" in gscan("evaluate", "llm", "--set", "model=m", fails=True)


def rows_of_report(gscan):
    """Return the rows of exact match in a report of a.json and b.json."""
    gscan("report", "a.json", "b.json", "--out", "table.md")
    lines = Path("table.md").read_text("utf-8").splitlines()
    return [line for line in lines if line.startswith("| llm") and line.endswith("shots |")]


def test_the_number_of_workers_does_not_split_a_model(score, gscan):
    score("workers=2", "seed=0", out="a.json")
    score("workers=8", "seed=1", "reuse=true", out="b.json")
    (row,) = rows_of_report(gscan)
    assert "±" in row


def test_different_served_models_are_not_averaged(server, score, gscan):
    score("seed=0", out="a.json")
    server.model = "m-1106"
    score("seed=1", out="b.json")
    assert len(rows_of_report(gscan)) == 2


def test_seeds_that_share_their_replies_are_one_run(score, gscan):
    score("shots=0", "seed=0", out="a.json")
    score("shots=0", "seed=1", "reuse=true", out="b.json")
    (row,) = rows_of_report(gscan)
    assert "±" not in row


def test_replies_from_several_models_give_a_caveat(server, score):
    def change_model(request):
        if len(server.requests) == 5:
            server.model = "m-1106"

    server.rule = change_model
    caveats = score("workers=1").splits["random"]["caveats"]
    assert caveats == ["The replies are from several models: m-0613, m-1106."]
