import inspect
import json
from pathlib import Path

import pytest

from gscan_env import GscanError, export_chats
from gscan_env.chat import ChatEnvironment

OVER = "The episode is over."
EMPTY_PROMPT = [{"role": "user", "content": ""}]


def exported_row(examples, **options):
    export_chats(examples, "rows.jsonl", **options)
    return json.loads(Path("rows.jsonl").read_text())


def test_an_episode(data):
    env, example = ChatEnvironment(split="A"), data["A"][3]
    first, *rest = [action.text for action in example.actions]
    assert example.mission in env.reset(index=3, prompt=EMPTY_PROMPT)
    assert env.act(first).startswith("World: ")
    assert env.get_reward() == 0
    assert env.act(", ".join([*rest, "done"])) == OVER
    assert env.act("walk") == OVER
    assert env.get_reward() == 1

    env.reset(index=3)
    assert env.act("fly") == OVER
    assert env.act(", ".join([first, *rest, "done"])) == OVER
    assert env.get_reward() == 0


@pytest.mark.parametrize("endless", [False, True])
def test_the_row_alone_chooses_the_scene(data, endless):
    """TRL's asynchronous trainer hands a row to whichever environment is free."""
    fresh, used = (ChatEnvironment(split="dev", endless=endless) for _ in range(2))
    for seed in range(10, 13):
        used.reset(seed=seed)
    scenes = [fresh.reset(seed=seed) for seed in range(4)]
    assert len(set(scenes)) == 4
    assert [used.reset(seed=seed) for seed in (3, 2, 1, 0)] == scenes[::-1]
    assert ChatEnvironment(seed=1, split="dev", endless=endless).reset(seed=0) != scenes[0]


def test_a_row_that_chooses_no_scene_is_refused(data):
    with pytest.raises(GscanError, match="needs a seed or an index"):
        ChatEnvironment(split="dev").reset(prompt=EMPTY_PROMPT)


def test_a_prompt_asks_for_the_tool_alone(data, here):
    env, examples = ChatEnvironment(split="dev"), data["dev"][5:6]
    row = exported_row(examples)
    with pytest.raises(GscanError, match="remove_columns"):
        env.reset(**row)

    del row["prompt"]
    prompt = env.reset(**row)
    assert examples[0].mission in prompt
    assert "tool act" in prompt
    assert "Actions:" not in prompt


def test_an_own_prompt_shows_the_scene_once(data, here):
    env = ChatEnvironment(split="dev")
    row = exported_row(data["dev"][5:6], template="{observation}")
    assert "World:" not in env.reset(**row)
    assert env.reset(index=5, prompt="Be brief.").startswith("\n\nYou steer")


@pytest.mark.parametrize("source", [{"split": "train"}, {"fingerprint": "0123"}])
def test_a_row_from_other_data_is_refused(data, source):
    with pytest.raises(GscanError, match="other data"):
        ChatEnvironment(split="A").reset(index=3, **source)


def test_act_is_the_only_tool_and_takes_a_text(data):
    methods = inspect.getmembers(ChatEnvironment, inspect.isfunction)
    assert {name for name, _ in methods if name[0] != "_"} == {"act", "reset", "get_reward"}
    env = ChatEnvironment(split="A")
    env.reset(index=0)
    with pytest.raises(GscanError, match="one text"):
        env.act(["walk"])


def test_the_reward_for_obeying(data):
    hesitant_walks = {"verb": "walk", "adverb": "hesitantly"}
    env = ChatEnvironment(split="dev", reward="command", filter=hesitant_walks)
    demonstration = [action.text for action in data["dev"].filter(**hesitant_walks)[0].actions]

    def reward_of(actions):
        env.reset(index=0)
        for action in [*actions, "done"]:
            env.act(action)
        return env.get_reward()

    length = len(demonstration) + 1  # with "done"
    assert reward_of(demonstration) == 1
    detour = ["turn left", "turn right", *demonstration]
    assert reward_of(detour) == pytest.approx(length / (length + 2))
    assert reward_of([action for action in demonstration if action != "stay"]) == 0
    assert reward_of([]) == 0
