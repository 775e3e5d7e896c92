import json
import shutil
from pathlib import Path

import pytest

from gscan_env import load
from gscan_env.chat import FAULTS

inspect_ai = pytest.importorskip("inspect_ai")


@pytest.fixture
def inspect_eval(server, small_file, monkeypatch):
    """Runs the task on ten examples against the mock server, and returns the log."""
    shutil.copy(small_file, "dataset.txt")
    monkeypatch.setenv("MOCK_API_KEY", "none")

    def run(**arguments):
        arguments |= {"dataset": "dataset.txt", "limit": 10}
        (log,) = inspect_ai.eval(
            "gscan_agents/gscan",
            "openai-api/mock/m",
            model_base_url=server.url,
            task_args=arguments,
            display="none",
            max_retries=1,  # by default, Inspect retries a failed request for ever
        )
        return log

    return run


def percentages(log):
    assert log.status == "success", log.error
    return {each.name: round(100 * each.metrics["mean"].value, 4) for each in log.results.scores}


def without_picture_options(request):
    return json.dumps(request, sort_keys=True).replace('"detail": "auto", ', "")


@pytest.mark.parametrize(("observation", "turns"), [("text", "one"), ("pixels", "many")])
def test_it_sends_our_requests_and_gives_our_score(server, score, inspect_eval, observation, turns):
    spoiled = [
        "Actions: walk, done",
        "No idea.",
        {"message": {"content": "Actions: walk"}, "finish_reason": "length"},
        {"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"},
        (400, "This model's maximum context length is 2048 tokens."),
    ]
    server.script = list(spoiled)
    result = score(f"observation={observation}", f"turns={turns}", "shots=2", "workers=1")
    ours = [without_picture_options(request) for request in server.requests]

    same_replies = dict(zip(ours, spoiled, strict=False))
    server.rule = lambda request: same_replies.get(without_picture_options(request))
    server.requests.clear()
    theirs = percentages(inspect_eval(observation=observation, turns=turns, shots=2))

    assert sorted(map(without_picture_options, server.requests)) == sorted(ours)
    scores = result.splits["random"]
    assert theirs["exact_match"] == scores["exact_match"] == 50
    assert [scores[fault] for fault in FAULTS] == [1, 2, 1]
    assert [theirs[fault] for fault in FAULTS] == [10, 20, 10]


def test_a_failed_reply_is_asked_for_again(server, inspect_eval):
    server.script = [{"message": {"content": "Actions: walk"}, "finish_reason": "abort"}]
    assert percentages(inspect_eval())["exact_match"] == 100
    assert [len(request["messages"]) for request in server.requests] == [1] * 11


def test_a_retry_finds_relative_files(server, inspect_eval):
    Path("template.txt").write_text("{observation}")
    server.rule = lambda request: {"message": {"content": "Actions:"}, "finish_reason": "error"}
    log = inspect_eval(template="template.txt", shots=0)
    assert "ended a reply with an error" in log.error.message

    server.rule = lambda request: None
    (retried,) = inspect_ai.eval_retry(log.location, display="none")
    assert percentages(retried)["exact_match"] == 100


def test_the_step_limit_applies(inspect_eval):
    assert percentages(inspect_eval(max_steps=1))["exact_match"] == 0


def test_it_reports_obedience(server, inspect_eval, small_file):
    def wait_first(request):
        """Obey the command, but not by the demonstration's actions."""
        return server.right_answer(request["messages"]).replace("Actions:", "Actions: stay,")

    server.rule = wait_first
    scores = percentages(inspect_eval())
    assert (scores["exact_match"], scores["obeyed"]) == (0, 100)
    lengths = load(small_file)["A"].sample(10).actions.lengths + 1  # with "done"
    expected = 100 * (lengths / (lengths + 1)).mean()
    assert scores["command_reward"] == pytest.approx(expected, abs=0.001)


def test_the_egocentric_view_is_refused_before_any_request(server, inspect_eval):
    assert "egocentric" in inspect_eval(view="egocentric").error.message
    assert not server.requests
