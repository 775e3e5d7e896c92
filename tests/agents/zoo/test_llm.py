import hashlib
import http.server
import json
import threading
from pathlib import Path

import pytest

import gscan_env
from gscan_env import Result, Task, load, reply_reward
from gscan_env.chat import FAULTS, ChatEnvironment, Prompt, Reply, read_reply
from gscan_env.toolkit import first_observation, observer, row_of


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        ("Actions: walk\nNo, wait.\nACTIONS: Turn Left, walk.", "turn left,walk"),
        ("**Actions:** `turn_right`, *push*!", "turn right,push"),
        ("**Actions**:\n```text\n1. walk\n2. pull\n```\n\nI hope that helps.", "walk,pull"),
        ("Let me think.\nwalk, walk, done\n", "walk,walk"),
        ("It lies east:\n\n- walk\n\n- pull", "walk,pull"),
        ("Actions: walk, and walk. That is all.", "walk,walk"),
        ("Actions: stay\nThese actions: walk is not among them.", "stay"),
        ("So $\\boxed{\\text{walk}, \\text{pull}}$ is it.", "walk,pull"),
        ("Actions: walk, pull\n<answer>walk, pull</answer>", "walk,pull"),
        ("<thinking>Actions: push</thinking>Final answer: pull", "pull"),
        ("<think>Actions: push", "cut_off"),
        ("Actions: walk x3", "unreadable"),
        ("Actions: walk, fly, walk", "unreadable"),
        ("Actions: walk\nwalk, fly", "unreadable"),
        ("Actions:\n1. walk\n2. fly\n3. walk", "unreadable"),
        ("1. fly\n2. walk", "unreadable"),
        ("Actions: walk, walk, ...", "unreadable"),
        ("Actions: walk, walk,", "unreadable"),
        ("Actions: walk, done, walk", "unreadable"),
        ("Actions: walk\nActions: push", "unreadable"),
        ("Actions: walk\nOr maybe:\nActions: push", "unreadable"),
        ("Actions: walk\nOr else walk, push", "unreadable"),
        ("Actions: walk / push", "unreadable"),
        ("\\boxed{walk} or \\boxed{push}", "unreadable"),
        ("Actions: turn", "unreadable"),
        ("I cannot walk.", "unreadable"),
        ("", "unreadable"),
    ],
)
def test_reading_a_reply(reply, reading):
    found = read_reply(reply)
    assert (found if isinstance(found, str) else ",".join(found)) == reading


def test_the_replies_of_real_servers(reference):
    for line in (reference / "faults/replies.jsonl").read_text().splitlines():
        case = json.loads(line)
        reply = Reply(case["reply"], case["finish_reason"], case.get("refusal"))
        assert read_reply(reply) == case["reading"], case


@pytest.fixture
def server(small_file, here, monkeypatch):
    """It knows every answer of A. `script` holds statuses, replies and choices that come first."""
    examples = load(small_file)["A"]
    prompt, known = Prompt(Task.of(examples), None, template="{observation}"), {}
    for form in ("text", "pixels"):
        seen = observer(form, prompt.task)(first_observation(examples))
        for i, example in enumerate(examples):
            content = prompt.first(row_of(seen, i))["content"]
            known[json.dumps(content if form == "text" else content[1])[1:-1]] = example

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.asked.append((asked, self.headers))
            first, turn = json.dumps(asked["messages"][0]), len(asked["messages"]) // 2
            example = known[max(known, key=first.rfind)]
            actions = [action.text for action in example.actions]
            if "scene again" in first:
                actions = [*actions, "done"][5 * turn : 5 * turn + 5]
            step = running.script.pop(0) if running.script else running.rule(asked)
            choice = {"message": {"content": step or "Actions: " + ", ".join(actions)}}
            usage = {"prompt_tokens": running.context, "completion_tokens": 7}
            body = {"choices": [step if isinstance(step, dict) else choice], "usage": usage}
            running.gave.append(body["choices"][0])
            status, *more = step if isinstance(step, tuple) else [200]
            body = {"error": f"{more} {self.headers['Authorization']}"} if status > 200 else body
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header(*("Retry-After", "900") if "wait" in more else ("Retry-After-Ms", "1"))
            self.send_header("Content-Length", len(text := json.dumps(body | {"model": "m-0613"})))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.script, running.context, running.rule = [], [], 9000, lambda _: None
        running.gave = []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def ask(server, gscan, small_file):
    def run(*settings, flags=(), **options):
        url = f"base_url=http://127.0.0.1:{server.server_port}/v1"
        words = [w for s in (url, "model=m", "replies=kept", *settings) for w in ("--set", s)]
        sample = "--dataset", small_file, "--split", "A", "--limit", 10, "--json", "r.json"
        Path("r.json").unlink(missing_ok=True)
        return gscan("evaluate", "llm", *words, *sample, *flags, **options)

    return run


def scores():
    return Result.read("r.json").splits["random"]


def prompt_of(request):
    return request[0]["messages"][0]["content"]


def test_retries_unreadable_replies_and_the_record(server, ask, small_file):
    server.script = [(429,), (503,), "I would rather not."]
    assert "could not be read, each counted as wrong: 1" in ask("shots=3")
    assert (scores()["exact_match"], len(server.asked)) == (90, 12)
    train, about = load(small_file)["train"], Result.read("r.json")["language_model"]
    assert all(train[i].mission in prompt_of(server.asked[0]) for i in about["shots"])
    assert (len(about["shots"]), "->" in about["prompt"]) == (3, False)
    assert (about["served_by"], about["usage"]["completion_tokens"]) == (["m-0613"], 70)
    ask("shots=3")
    assert len(server.asked) == 12
    ask("shots=3", "explain_adverbs=true", 'request={"reasoning_effort": "low"}')
    assert "move -> move stay" in prompt_of(server.asked[-1])
    assert server.asked[-1][0]["reasoning_effort"] == "low"


@pytest.mark.parametrize(("cap", "again"), [("none", 2), (99, 2), (7, 1)])
def test_spoiled_replies_are_counted_and_asked_for_again(server, ask, cap, again):
    server.script = [
        {"message": {"content": "Actions: walk"}, "finish_reason": "length"},
        {"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"},
    ]
    ask(f"max_tokens={cap}")
    assert [scores()[k] for k in ("exact_match", "cut_off", "refused")] == [80, 1, 1]
    assert len(scores()["caveats"]) == 2
    ask(f"max_tokens={cap}")
    assert (len(server.asked), scores()["exact_match"]) == (10 + again, 80 + 10 * again)


def test_a_cut_prompt_is_noticed(server, ask):
    server.context = 64
    assert "cut 10 prompts short" in ask()
    assert not list(Path("kept").iterdir())


def test_each_seed_has_its_own_samples_and_released_replies_are_kept(server, ask):
    for temperature in (0, 1):
        for seed in (0, 1):
            ask("shots=0", f"temperature={temperature}", f"seed={seed}")
    assert len(server.asked) == 30
    asked = [f"http://127.0.0.1:{server.server_port}/v1", {"model": "m", "temperature": 0.0}]
    name = hashlib.sha256(json.dumps([*asked, prompt_of(server.asked[0])], sort_keys=True).encode())
    old = {"format": "gscan-env reply", "version": 1, "reply": "Actions: stay"}
    Path("kept", f"{name.hexdigest()}.json").write_text(json.dumps(old))
    ask("shots=0")
    assert (len(server.asked), scores()["exact_match"]) == (30, 90)


def test_a_reasoning_models_server(server, ask):
    def rule(asked):
        if "max_tokens" in asked:
            return 400, "Use 'max_completion_tokens' instead."
        return (400, "'temperature' does not support 0") if "temperature" in asked else None

    server.rule = rule
    ask("max_tokens=50")
    about = Result.read("r.json")["language_model"]
    assert (about["max_completion_tokens"], "temperature" in about) == (50, False)
    assert "does not support" in ask("temperature=0.5", fails=True)


def test_a_long_wait_is_waited_for(server, ask, monkeypatch):
    waits, wait = [], threading.Event.wait
    monkeypatch.setattr(
        threading.Event, "wait", lambda self, t=None: waits.append(t) if t == 900 else wait(self, t)
    )
    server.script = [(429, "wait")]
    ask("workers=1")
    assert (waits, scores()["exact_match"]) == ([900], 100)


def test_openais_key_and_ids_go_to_no_other_server(server, ask, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "sk-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: sk-secret")
    server.script = [(401,)]
    assert "--set key_variable=" in ask("workers=1", fails=True)
    assert "sk-secret" not in str(server.asked[0][1])
    assert "must name a variable" in ask("key_variable=NO_SUCH_KEY", fails=True)
    monkeypatch.setenv("MY_KEY", "a")
    ask("key_variable=MY_KEY")
    assert (server.asked[-1][1]["Authorization"], scores()["exact_match"]) == ("Bearer a", 100)


def test_a_failure_is_an_error_that_loses_no_reply_and_shows_no_key(server, ask, monkeypatch, here):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    server.script = [None, None, *[(500,)] * 30]
    error = ask("workers=1", "retries=1", "key_variable=MY_KEY", fails=True)
    assert ("500" in error, "sk-secret" in error, Path("r.json").exists()) == (True, False, False)
    server.script, server.asked = [], []
    ask("workers=1", "key_variable=MY_KEY")
    assert [headers["Authorization"] for _, headers in server.asked] == ["Bearer sk-secret"] * 8
    assert not [path for path in here.rglob("*.json") if "sk-secret" in path.read_text()]


@pytest.mark.parametrize("observation", ["text", "pixels"])
def test_a_dialogue(server, ask, observation):
    ask("turns=many", "shots=1", flags=("--observation", observation))
    assert (scores()["exact_match"], Result.read("r.json").observation) == (100, observation)
    messages = max((asked["messages"] for asked, _ in server.asked), key=len)
    assert len({json.dumps(message) for message in messages[2::2]}) > 1
    assert ("image_url" in json.dumps(messages[2])) == (observation == "pixels")


def test_support_shows_the_few_shot_adverb(data):
    (text,) = observer("text", Task.of(data))(first_observation(data["G"][:1]))
    lines = Prompt(Task.of(data), data["train"], support=3).first(text)["content"].splitlines()
    said = [line.endswith("cautiously.") for line in lines if line.startswith("Command")]
    assert said == [True, False, False, True]


def test_an_own_template(server, ask, saved):
    ask("shots=0", f"template={saved('As JSON {a: 1}: {observation}', 't.txt')}")
    assert prompt_of(server.asked[0]).startswith("As JSON {a: 1}: Command: ")


def test_there_is_no_default_address(gscan):
    assert "base_url has no default" in gscan("evaluate", "llm", "--set", "model=m", fails=True)


@pytest.mark.parametrize(
    "options", [[], ["--dataset", "spatial", "--resampling", 1], ["--rewired", 2]]
)
def test_the_export_the_reward_and_raw_replies(gscan, here, saved, options):
    gscan(
        "export", "--split", "dev", "--limit", 4, "--out", "d.jsonl", "--set", "shots=1", *options
    )
    rows = [json.loads(line) for line in Path("d.jsonl").read_text().splitlines()]
    answers, replies = ([row[key] for row in rows] for key in ("answer", "completion"))
    assert reply_reward(replies, answer=answers, prompts=None) == [1.0] * 4
    echo, hedge = (
        f"{rows[0]['prompt'][0]['content']}\nActions: {answers[0]}",
        f"stay or {answers[1]}",
    )
    assert reply_reward([echo, hedge, f"<think>{answers[2]}", "stay"], answers) == [0.0] * 4
    texts = [replies[0][0]["content"], replies[1][0]["content"], "<think>", None]
    lines = (json.dumps(row | {"reply": text}) for row, text in zip(rows, texts, strict=True))
    gscan(
        "score", saved("\n".join(lines), "r.jsonl"), "--data-seed", 0, *options, "--json", "r.json"
    )
    found = Result.read("r.json").splits["dev"]
    assert round(found["exact_match"] * found["examples"] / 100) == 2
    assert (found["cut_off"], found["unreadable"]) == (1, 1)


def test_the_prompt_of_the_export_is_the_one_that_is_scored(server, ask, small_file):
    ask("shots=0")
    gscan_env.export_chats(load(small_file)["A"], "a.jsonl")
    exported = [json.loads(line)["prompt"] for line in Path("a.jsonl").read_text().splitlines()]
    assert all(asked["messages"] in exported for asked, _ in server.asked)


def test_the_environment_for_trl(data):
    env, actions = ChatEnvironment(split="A"), [action.text for action in data["A"][3].actions]
    assert ChatEnvironment(split="A").reset() == env.reset()
    assert data["A"][3].mission in env.reset(index=3, prompt=[])
    assert (env.act(actions[0]).startswith("World: "), env.get_reward()) == (True, 0)
    assert env.act(", ".join([*actions[1:], "done"])) == env.act("walk") == "The episode is over."
    assert env.get_reward() == 1
    with pytest.raises(gscan_env.GscanError, match="other data"):
        env.reset(index=3, split="train")


@pytest.mark.parametrize(("observation", "turns"), [("text", "one"), ("pixels", "many")])
def test_inspect_gives_our_score_on_the_same_replies(server, ask, small_file, observation, turns):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    cut = {"message": {"content": "Actions: walk"}, "finish_reason": "length"}
    server.script = ["Actions: walk, done", "No idea.", cut, "<think>Actions: walk"]
    ask(f"observation={observation}", f"turns={turns}", "shots=2", "workers=1")
    given = {
        json.dumps(contents(a["messages"])): c
        for (a, _), c in zip(server.asked, server.gave, strict=True)
    }

    def same_reply(messages, *_):
        choice = given[json.dumps(contents([m.model_dump() for m in messages]))]
        reason = "max_tokens" if choice.get("finish_reason") else "stop"
        output = ModelOutput.from_content("m", choice["message"]["content"], reason)
        return output.model_copy(update={"usage": ModelUsage()})

    arguments = {"observation": observation, "turns": turns, "shots": 2, "limit": 10}
    (log,) = inspect_ai.eval(
        "gscan_agents/gscan",
        get_model("mockllm/model", custom_outputs=same_reply),
        task_args=arguments | {"dataset": str(small_file)},
        display="none",
    )
    theirs = {each.name: each.metrics["mean"].value for each in log.results.scores}
    assert 100 * theirs["exact_match"] == scores()["exact_match"] == 60
    assert [10 * theirs[fault] for fault in FAULTS] == [scores()[fault] for fault in FAULTS]
    assert [scores()[fault] for fault in FAULTS] == [1, 2, 0]


def contents(messages):
    """The texts and pictures of some messages, in OpenAI's form or in Inspect's."""
    parts = [[{"text": c}] if isinstance(c := m["content"], str) else c for m in messages]
    return [[p.get("text") or p.get("image") or p["image_url"]["url"] for p in m] for m in parts]
