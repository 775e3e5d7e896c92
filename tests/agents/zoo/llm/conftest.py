"""A mock of a language model's server, on loopback."""

import http.server
import json
import threading
from pathlib import Path

import pytest

from gscan_agents.zoo.llm import client
from gscan_env import Result, Task, load
from gscan_env.chat import Prompt
from gscan_env.toolkit import first_observation, observer, row_of

ACTIONS_PER_TURN = 5


class MockServer(http.server.ThreadingHTTPServer):
    """It gives the right answer to each of some examples, unless it is told otherwise.

    Each request takes the next entry of `script`, or what `rule(request)` returns. That is one of:

        None                   the right answer
        a text                 a reply
        a dict                 a whole choice, or a whole body if it has the key "error"
        (status, error)        a failure
        (status, error, wait)  a failure with a wait in seconds
    """

    def __init__(self, examples):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.rule = lambda request: None
        self.model = "m-0613"
        self.prompt_tokens = 9000
        self.requests = []
        self.headers = []

        self._examples = {}  # by the text or the picture of the question
        prompt = Prompt(Task.of(examples), None, template="{observation}")
        for form in ("text", "pixels"):
            observations = observer(form, prompt.task)(first_observation(examples))
            for i, example in enumerate(examples):
                content = prompt.first(row_of(observations, i))["content"]
                question = content if form == "text" else content[1]["image_url"]["url"]
                self._examples[json.dumps(question).strip('"')] = example

    def right_answer(self, messages):
        first = json.dumps(messages[0])
        example = self._examples[max(self._examples, key=first.rfind)]
        actions = [action.text for action in example.actions]
        if "scene again" in first:
            start = ACTIONS_PER_TURN * (len(messages) // 2)
            actions = [*actions, "done"][start : start + ACTIONS_PER_TURN]
        return "Actions: " + ", ".join(actions)

    def respond(self, request, headers):
        """Return the status, the body and further headers."""
        self.requests.append(request)
        self.headers.append(headers)
        step = self.script.pop(0) if self.script else self.rule(request)
        if isinstance(step, tuple):
            status, error, *wait = step
            if isinstance(error, str):
                error = {"message": f"{error} (your key is {headers['Authorization']})"}
            retry = {"Retry-After": wait[0]} if wait else {"Retry-After-Ms": 1}
            return status, {"error": error}, retry
        if isinstance(step, dict) and "error" in step:
            return 200, step, {}

        if not isinstance(step, dict):
            text = step or self.right_answer(request["messages"])
            step = {"message": {"content": text}, "finish_reason": "stop"}
        choice = {"index": 0, **step, "message": {"role": "assistant", **step["message"]}}
        usage = {"prompt_tokens": self.prompt_tokens, "completion_tokens": 7}
        usage["total_tokens"] = sum(usage.values())
        return 200, {"choices": [choice], "usage": usage, "model": self.model}, {}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body, headers = self.server.respond(request, self.headers)
        content = json.dumps(body).encode()
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(small_file, here, monkeypatch):
    """A server that knows split A of `small_file`."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(client, "_FIRST_PAUSE", 0.001)
    with MockServer(load(small_file)["A"]) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def score(server, gscan, small_file):
    """Runs `gscan evaluate llm` on ten examples. Returns the result, or with `fails`, the error."""

    def run(*settings, flags=(), out="result.json", fails=False):
        settings = [f"base_url={server.url}", "model=m", "replies=kept", *settings]
        words = [word for setting in settings for word in ("--set", setting)]
        words += ["--dataset", small_file, "--split", "A", "--limit", 10, "--json", out]
        Path(out).unlink(missing_ok=True)
        printed = gscan("evaluate", "llm", *words, *flags, fails=fails)
        return printed if fails else Result.read(out)

    return run
