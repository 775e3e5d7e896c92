import threading
from pathlib import Path

import pytest

FAILED_REPLIES = {
    "finish_reason='error'": {"message": {"content": "Actions: walk"}, "finish_reason": "error"},
    "finish_reason='abort'": {"message": {"content": "Actions: walk"}, "finish_reason": "abort"},
    "finish_reason=None": {"message": {"content": "Actions: walk"}},
    "The provider is down": {"error": {"message": "The provider is down"}},
    "Out of memory": {"choices": [{"error": "Out of memory"}], "error": None},
}
TOO_LONG = [
    (400, {"code": "context_length_exceeded", "message": "Your input is too long."}),
    (400, "This model's maximum context length is 2048 tokens. Lower max_completion_tokens."),
    (400, "the request exceeds the available context size, try increasing it"),
    (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 2048"),
    {"error": {"message": "prompt is too long: 3000 tokens > 2048 maximum"}},
]


def test_a_failure_that_passes_is_retried(server, score):
    server.script = [(429, "Slow down"), (503, "Busy"), *FAILED_REPLIES.values()]
    assert score().splits["random"]["exact_match"] == 100
    assert len(server.requests) == 17


@pytest.mark.parametrize("message", FAILED_REPLIES)
def test_a_failed_reply_is_shown_and_neither_scored_nor_kept(server, score, message):
    server.rule = lambda request: FAILED_REPLIES[message]
    assert message in score("retries=2", "workers=1", fails=True)
    assert server.requests[0] == server.requests[2]
    assert not list(Path("kept").glob("*.json"))


@pytest.mark.parametrize("error", TOO_LONG)
def test_a_dialogue_that_outgrows_the_context_is_cut_off(server, score, error):
    server.script = [*[None] * 10, error]  # the first request of the second turn
    scores = score("turns=many", "max_tokens=50").splits["random"]
    assert (scores["exact_match"], scores["cut_off"]) == (90, 1)
    assert "The server rejected 1 prompts" in scores["caveats"][1]


def test_if_no_prompt_fits_there_is_no_score(server, score):
    server.rule = lambda request: TOO_LONG[1]
    assert "no prompt fits into the model's context: 400" in score(fails=True)


def test_a_prompt_that_a_filter_rejects_is_refused(server, score):
    server.script = [(400, {"code": "content_filter", "message": "Filtered."})]
    result = score()
    assert (result.splits["random"]["exact_match"], result.splits["random"]["refused"]) == (90, 1)
    assert result.identity == {"served model": ["m-0613"]}


def test_a_cut_prompt_is_noticed(server, score):
    server.prompt_tokens = 64
    (caveat,) = score().splits["random"]["caveats"]
    assert "cut 10 prompts short" in caveat
    assert not list(Path("kept").glob("*.json"))


def test_a_reasoning_models_server(server, score):
    def rule(request):
        if "max_tokens" in request:
            return 400, "Use 'max_completion_tokens' instead."
        if "temperature" in request:
            return 400, "'temperature' does not support 0"
        return None

    server.rule = rule
    about = score("max_tokens=50")["language_model"]
    assert about["max_completion_tokens"] == 50
    assert "temperature" not in about
    assert score("max_tokens=50", "reuse=true").usage["replies reused"] == 10
    assert "does not support" in score("temperature=0.5", fails=True)


def test_a_long_wait_is_waited_for(server, score, monkeypatch):
    waits, real_wait = [], threading.Event.wait

    def wait(event, seconds=None):
        return waits.append(seconds) if seconds == 900 else real_wait(event, seconds)

    monkeypatch.setattr(threading.Event, "wait", wait)
    server.script = [(429, "Over the quota", 900)]
    assert score("workers=1").splits["random"]["exact_match"] == 100
    assert waits == [900]


def test_openais_key_and_ids_go_to_no_other_server(server, score, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "sk-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: sk-secret")
    server.script = [(401, "Who are you?")]
    assert "--set key_variable=" in score("workers=1", fails=True)
    assert "sk-secret" not in str(server.headers[0])

    assert "must name a variable" in score("key_variable=NO_SUCH_KEY", fails=True)
    monkeypatch.setenv("MY_KEY", "a")
    assert score("key_variable=MY_KEY").splits["random"]["exact_match"] == 100
    assert server.headers[-1]["Authorization"] == "Bearer a"


def test_a_key_is_never_shown_or_stored(server, score, monkeypatch, here):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    server.rule = lambda request: (500, "Broken")
    error = score("retries=1", "key_variable=MY_KEY", fails=True)
    assert "Broken (your key is Bearer [the key])" in error
    assert not Path("result.json").exists()

    server.rule = lambda request: None
    server.script = ["Your key is sk-secret", TOO_LONG[1]]
    score("key_variable=MY_KEY")
    assert not [path for path in here.rglob("*.json") if "sk-secret" in path.read_text()]
