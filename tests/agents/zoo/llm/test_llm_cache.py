import hashlib
import json
from pathlib import Path

import pytest

from gscan_agents import load_agent
from gscan_env import evaluate, load, roll_out

WRONG = "Actions: stay"


def exact_match(result):
    return result.splits["random"]["exact_match"]


def interrupt(server, score, *settings, reply=None):
    """Let a scoring fail after eight of its ten replies."""
    server.script = [reply] * 8
    server.rule = lambda request: (500, "Broken")
    score("workers=1", "retries=0", *settings, fails=True)
    server.rule = lambda request: None
    server.requests.clear()


def test_new_weights_under_an_old_name_get_their_own_score(server, score):
    server.script = [WRONG] * 10
    assert exact_match(score()) == 0
    result = score()
    assert exact_match(result) == 100
    assert result.usage == {"requests sent": 10, "replies reused": 0}


@pytest.mark.parametrize("scoring", [evaluate, roll_out])
def test_a_policy_that_is_used_twice_asks_twice(server, small_file, scoring):
    examples = load(small_file)["A"][:8]
    settings = {"base_url": server.url, "model": "m", "replies": "kept"}
    policy = load_agent("llm", examples, settings=settings)
    scoring(policy, examples)
    scoring(policy, examples)
    assert len(server.requests) == 16


def test_reuse_is_asked_for_and_counted(server, score):
    score()
    result = score("reuse=true")
    assert len(server.requests) == 10
    assert result.usage == {"requests sent": 0, "replies reused": 10}
    assert result["language_model"]["usage"]["requests"] == 0
    assert "10 replies were reused" in result.model_dump_json(include={"sections"})


def test_an_interrupted_scoring_is_finished_once(server, score):
    interrupt(server, score)
    result = score()
    assert exact_match(result) == 100
    # Five of its eight replies are asked for again, to check that the model is the same.
    assert result.usage == {"requests sent": 7, "replies reused": 3}
    assert len(server.requests) == 7
    assert score().usage["replies reused"] == 0


def test_another_scoring_does_not_take_its_replies(server, score):
    interrupt(server, score)
    assert score(flags=("--limit", 40)).usage["replies reused"] == 0


def test_a_model_that_changed_during_the_interruption_starts_again(server, score):
    interrupt(server, score, reply=WRONG)
    result = score()
    assert exact_match(result) == 100
    assert result.usage == {"requests sent": 10, "replies reused": 0}


def test_one_other_reply_does_not_lose_the_rest(server, score):
    interrupt(server, score)
    server.script = [WRONG]
    assert score().usage["replies reused"] == 3


@pytest.mark.parametrize(("model", "reused"), [("m-0613", 3), ("m-1106", 0)])
def test_sampled_replies_are_resumed_if_the_served_model_is_the_same(server, score, model, reused):
    interrupt(server, score, "temperature=1", reply=WRONG)
    server.model = model
    assert score("temperature=1").usage["replies reused"] == reused


@pytest.mark.parametrize(("max_tokens", "asked_again"), [("none", 2), (99, 2), (7, 1)])
def test_spoiled_replies_are_counted_and_not_reused(server, score, max_tokens, asked_again):
    score(f"max_tokens={max_tokens}")  # these replies must not outlive the newer ones
    server.script = [
        {"message": {"content": "Actions: walk"}, "finish_reason": "length"},
        {"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"},
    ]
    scores = score(f"max_tokens={max_tokens}").splits["random"]
    assert [scores[key] for key in ("exact_match", "cut_off", "refused")] == [80, 1, 1]
    assert len(scores["caveats"]) == 2

    result = score(f"max_tokens={max_tokens}", "reuse=true")
    assert result.usage["requests sent"] == asked_again
    assert exact_match(result) == 80 + 10 * asked_again


def test_each_seed_has_its_own_samples(server, score):
    for temperature in (0, 1):
        for seed in (0, 1):
            score("shots=0", "reuse=true", f"temperature={temperature}", f"seed={seed}")
    assert len(server.requests) == 30


@pytest.mark.parametrize(
    ("stored", "is_used"),
    [
        ({"version": 1, "reply": WRONG}, True),
        ({"version": 2, "reply": WRONG, "finish_reason": "stop"}, True),
        ({"version": 2, "reply": WRONG, "finish_reason": "error"}, False),
        ({"version": 2, "reply": 7}, False),
        ({"version": 99, "reply": WRONG}, False),
    ],
)
def test_replies_that_other_releases_stored(server, score, stored, is_used):
    score("shots=0")
    prompt = server.requests[0]["messages"][0]["content"]
    request = json.dumps([server.url, {"model": "m", "temperature": 0.0}, prompt], sort_keys=True)
    path = Path("kept", f"{hashlib.sha256(request.encode()).hexdigest()}.json")
    path.write_text(json.dumps({"format": "gscan-env reply"} | stored))
    assert exact_match(score("shots=0", "reuse=true")) == (90 if is_used else 100)
