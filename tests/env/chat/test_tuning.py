import json
from pathlib import Path

import numpy as np
import pytest

from gscan_env import Dataset, Result, export_chats, reply_reward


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


def test_an_export_says_how_its_examples_were_chosen(data, here):
    def selection(examples):
        export_chats(examples, "chats.jsonl")
        return json.loads(Path("chats.jsonl").read_text().splitlines()[0]).get("selection")

    walks = data["dev"].filter(verb="walk")
    assert selection(data["dev"].sample(3, seed=2)) == {"limit": 3, "seed": 2}
    assert selection(walks.sample(3)) == {"limit": 3, "seed": 0, "filter": {"verb": "walk"}}
    assert selection(data["dev"][:3]) is None


def test_an_exported_support_has_no_near_copy_of_its_question(data, here):
    train = data["train"]
    keys, counts = np.unique(train.near_copy_keys(), return_counts=True)
    twins = train[np.flatnonzero(train.near_copy_keys() == keys[counts == 2][0])]
    same_command = train[np.flatnonzero(train.command_ids == twins.command_ids[0])]
    others = same_command[
        np.flatnonzero(same_command.near_copy_keys() != twins.near_copy_keys()[0])
    ]
    small = Dataset.from_examples({"train": [*twins, *others[:3]]})["train"]

    export_chats(small[:2], "bare.jsonl", template="{observation}")
    export_chats(small[:1], "chats.jsonl", support=3)
    twin = json.loads(Path("bare.jsonl").read_text().splitlines()[1])["prompt"][0]["content"]
    prompt = json.loads(Path("chats.jsonl").read_text())["prompt"][0]["content"]
    assert prompt.count("Command:") == 4
    assert twin not in prompt
