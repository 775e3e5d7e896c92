import json

import pytest

from gscan_env import GscanError
from gscan_env.chat import Reply, read_reply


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
        ("Actions: turn left, walk</s>", "turn left,walk"),
        ("Actions: walk<|im_end|>\n<|endoftext|><|endoftext|>", "walk"),
        ("walk, pull<end_of_turn>\n<eos><pad>", "walk,pull"),
        ("Actions: walk<\uff5cend\u2581of\u2581sentence\uff5c>", "walk"),
        ("<answer>walk</answer><|eot_id|>", "walk"),
        ("Actions: walk</s> fly", "unreadable"),
        ("Actions: walk <fly>", "unreadable"),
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


@pytest.mark.parametrize(
    ("ending", "reading"),
    [
        ("stop", ["walk"]),
        ("eos_token", ["walk"]),
        (None, ["walk"]),
        ("length", "cut_off"),
        ("model_length", "cut_off"),
        ("content_filter", "refused"),
    ],
)
def test_how_a_reply_ended(ending, reading):
    assert read_reply(Reply("Actions: walk", ending)) == reading


@pytest.mark.parametrize("ending", ["error", "abort", "something new"])
def test_a_failure_of_the_server_is_no_answer(ending):
    with pytest.raises(GscanError, match=f"ended this reply with '{ending}'"):
        read_reply(Reply("Actions: walk", ending))


@pytest.mark.parametrize("repeated", ["\n", " ", "*", "</think>", "Actions:\n"])
def test_a_model_that_repeats_itself_is_read(repeated):
    """A reader that takes quadratic time would need hours for these."""
    filler = repeated * (300_000 // len(repeated))
    assert read_reply(f"{filler}Well then.\nActions: walk") == ["walk"]
