"""The probes that came with version 3 of the run folder. They too use the public interface alone.

None asks the expert: actions come from the demonstrations and from seeded noise.
"""

import contextlib
import http.server
import json
import threading

import gymnasium as gym
import numpy as np
from probes import digest

import gscan_env
from gscan_env import Action, wrappers

DATA = {
    "gscan": {"resampling": 1},
    "exam": {"exam": 3, "resampling": 1},
    "spatial": {"dataset": "spatial", "resampling": 1},
    "reascan": {"dataset": "reascan", "resampling": 4},
}
INFO = ("index", "exact_match", "goal_reached", "is_success")
"""The keys that the release had. Later ones may add more."""
CHATS = {"plain": {}, "shots": {"shots": 2, "explain_adverbs": True}, "turns": {"turns": "many"}}
ARRAYS = {
    "grid": {"reward": "dense", "captions": "full"},
    "text": {"observation": "text"},
}


def _arguments(data, scenes, reward):
    dataset = gscan_env.load(**DATA[data])
    return {"dataset": dataset, "endless": scenes == "endless", "reward": reward, "max_steps": 16}


class _Player:
    """Follows the demonstration of a single environment's example, but for a slip now and then."""

    def __init__(self, env, seed):
        self._env, self._noise = env.unwrapped, np.random.RandomState(seed)

    def start(self):
        self._left = list(self._env.example.actions)

    def act(self):
        action = self._left.pop(0) if self._left else Action.DONE
        return int(action if self._noise.rand() < 0.93 else self._noise.randint(7))


def _play(env, seed, steps):
    """All that a single environment shows, and each episode's actions."""
    player, seen, taken, over = _Player(env, seed), [], [], True
    for t in range(steps):
        if over:
            observation, info = env.reset(seed=None if t else seed)
            seen += [observation, [info[key] for key in INFO]]
            player.start()
            taken.append([])
        taken[-1].append(player.act())
        *step, info = env.step(taken[-1][-1])
        seen += [step, [info[key] for key in INFO]]
        over = step[2] or step[3]
    return seen, taken


def episodes(data, scenes, reward):
    return digest(_play(gym.make("gSCAN-v0", **_arguments(data, scenes, reward)), 11, 200)[0])


def _told(info):
    told = {key: info[key] for name in INFO for key in (name, f"_{name}")}
    if "final_obs" in info:
        told |= {"final_obs": list(info["final_obs"]), "final_info": _told(info["final_info"])}
        told |= {key: info[key] for key in ("_final_obs", "_final_info")}
    return told


def batches(data, scenes, mode, count=3, steps=80):
    """Row `i` of a batch meets the scenes of a single environment whose seed is `i` higher."""
    arguments = _arguments(data, scenes, "goal")
    single = gym.make("gSCAN-v0", **arguments)
    pause = [0] if mode == "NextStep" else []  # the step that starts the next episode
    rows = [_play(single, 2 + i, steps)[1] for i in range(count)]
    rows = [[action for episode in row for action in episode + pause][:steps] for row in rows]
    env = gym.make_vec("gSCAN-v0", count, autoreset_mode=mode, **arguments)
    observation, info = env.reset(seed=2)
    seen, successes = [observation, _told(info)], 0
    for actions in np.transpose(rows):
        *step, info = env.step(actions)
        seen += [step, _told(info)]
        successes += int(step[1].sum())
        if mode == "Disabled" and (ended := step[2] | step[3]).any():
            observation, info = env.reset(options={"reset_mask": ended})
            seen += [observation, _told(info)]
    return {"digest": digest(seen), "successes": successes}


def pixels(data, size):
    """The pictures along some demonstrations, and the first ones of a batch."""
    size = None if size == "default" else int(size)
    examples = gscan_env.load(**DATA[data])["train"]
    boxed = data == "reascan"
    examples = [
        e for e in examples[::37][:200] if any(o.shape == "box" for o in e.objects) == boxed
    ][:4]
    assert len(examples) == 4
    env, images = wrappers.PixelObservation(gym.make("gSCAN-v0", dataset=examples), size), []
    for index, example in enumerate(examples):
        images.append(env.reset(options={"index": index})[0]["image"])
        images += [env.step(action)[0]["image"] for action in example.actions[:6]]
    batch = wrappers.PixelObservation(gym.make_vec("gSCAN-v0", 4, dataset=examples), size)
    first = batch.reset(seed=0, options={"index": np.arange(4)})[0]["image"]
    return {"shape": list(images[0].shape), "single": digest(images), "batch": digest(first)}


@contextlib.contextmanager
def chat_server(reply):
    """A language model on loopback that always gives `reply`. Yields its address and requests."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            choice = {"message": {"content": reply}, "finish_reason": "stop"}
            usage = {"prompt_tokens": 9000, "completion_tokens": 7}
            body = json.dumps({"choices": [choice], "usage": usage, "model": "m-0613"}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def ask(gscan, url, replies, settings):
    """What `gscan evaluate llm` finds on three examples, with replies kept in a folder."""
    settings = [f"base_url={url}", "model=m", f"replies={replies}", *settings]
    words = [word for setting in settings for word in ("--set", setting)]
    sample = "--dataset", "dataset.txt.gz", "--split", "A", "--limit", 3
    gscan("evaluate", "llm", *words, *sample, "--json", f"{replies}.json")
    result = gscan_env.Result.read(f"{replies}.json")
    about = {key: result["language_model"][key] for key in ("served_by", "usage")}
    return about | {"token_accuracy": result["splits"]["random"]["token_accuracy"]}
