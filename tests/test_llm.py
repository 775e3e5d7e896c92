import http.server
import json
import threading
from pathlib import Path

import pytest

import gscan_env
from gscan_agents.zoo.llm.prompt import questions_of, read_reply


@pytest.mark.parametrize(
    ("reply", "actions"),
    [
        ("Actions: walk\nNo, wait.\nACTIONS: Turn Left, walk.", "turn left,walk"),
        ("**Actions:** `turn_right`, *push*!", "turn right,push"),
        ("**Actions**:\n```text\n1. walk\n2. pull\n```\n\nI hope that helps.", "walk,pull"),
        ("Let me think.\nwalk, walk, done\n", "walk,walk,done"),
        ("Actions: walk x3", None),
        ("Actions: walk, fly, walk", None),
        ("Actions: turn", None),
        ("I cannot walk.", None),
        ("", None),
    ],
)
def test_reading_a_reply(reply, actions):
    assert read_reply(reply) == (actions and actions.split(","))


@pytest.fixture
def server(small_file, here, monkeypatch):
    """It knows every answer of A. `script` holds statuses and replies that it gives first."""
    examples = gscan_env.load(small_file)["A"]
    questions = questions_of(examples, gscan_env.Task.of(examples))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]
            running.asked.append((prompt["content"], self.headers["Authorization"]))
            (example,) = (
                e for q, e in zip(questions, examples, strict=True) if q in prompt["content"]
            )
            step = running.script.pop(0) if running.script else None
            reply = step or "Actions: " + ", ".join(action.text for action in example.actions)
            body = {"choices": [{"message": {"content": reply}}]}
            if isinstance(step, int):
                body = {"error": f"no, {self.headers['Authorization']}"}
            self.send_response(step if isinstance(step, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.script = [], []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def ask(server, gscan, small_file):
    def run(*settings, **options):
        url = f"base_url=http://127.0.0.1:{server.server_port}/v1"
        words = [w for s in (url, "model=m", "replies=kept", *settings) for w in ("--set", s)]
        sample = "--dataset", small_file, "--split", "A", "--limit", 10, "--json", "r.json"
        return gscan("evaluate", "llm", *words, *sample, **options)

    return run


def test_retries_unreadable_replies_and_the_record(server, ask, small_file):
    server.script = [429, 503, "I would rather not."]
    assert "could not be read, each counted as wrong: 1" in ask("shots=3")
    result = json.loads(Path("r.json").read_text())
    assert (result["splits"]["random"]["exact_match"], len(server.asked)) == (90, 12)
    train, about = gscan_env.load(small_file)["train"], result["language_model"]
    assert all(train[i].mission in server.asked[0][0] for i in about["shots"])
    assert (len(about["shots"]), "->" in about["prompt"]) == (3, False)
    ask("shots=3")
    assert len(server.asked) == 12
    Path("r.json").unlink()
    ask("shots=3", "explain_adverbs=true")
    assert "move -> move stay" in server.asked[-1][0]


def test_a_failure_is_an_error_that_loses_no_reply_and_shows_no_key(server, ask, monkeypatch, here):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    server.script = [None, None, *[500] * 30]
    error = ask("workers=1", "retries=1", fails=True)
    assert ("500" in error, "sk-secret" in error, Path("r.json").exists()) == (True, False, False)
    server.script, server.asked = [], []
    ask("workers=1")
    assert [key for _, key in server.asked] == ["Bearer sk-secret"] * 8
    assert not [path for path in here.rglob("*.json") if "sk-secret" in path.read_text()]


def test_an_own_template(server, ask, saved):
    ask("shots=0", f"template={saved('As JSON {a: 1}: {observation}', 't.txt')}")
    assert server.asked[0][0].startswith("As JSON {a: 1}: Command: ")


def test_there_is_no_default_address(gscan):
    assert "base_url has no default" in gscan("evaluate", "llm", "--set", "model=m", fails=True)
