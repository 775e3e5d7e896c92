"""The demos of fine-tuning, under TRL's real trainers. They are skipped unless TRL is installed."""

import json
import runpy
import sys
from pathlib import Path

import pytest
import torch
from shared import ROOT

from gscan_env import export_chats
from gscan_env.chat import ChatEnvironment

trl = pytest.importorskip("trl")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

END = "<|im_end|>"
GUESSES = ["walk", "walk, walk", "turn left, walk", "turn right, walk"]
"""The right answers to all walks of up to two actions."""


def tool_call(actions):
    call = json.dumps({"name": "act", "arguments": {"actions": f"{actions}, done"}})
    return f"<tool_call>\n{call}\n</tool_call>"


def save_guessing_model(folder, prompt, replies):
    """Save a tiny model that gives one of `replies` at random, whatever it is asked."""
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator([prompt] * 2, 600, show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token=END, pad_token="<|endoftext|>"
    )
    tokenizer.add_tokens(["<|im_start|>", "assistant\n", *replies])
    template = Path(trl.__file__).with_name("chat_templates") / "qwen2_5.jinja"
    tokenizer.chat_template = template.read_text("utf-8")

    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        eos_token_id=tokenizer.eos_token_id,
        max_position_embeddings=4096,
    )
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(config)

    # Each reply is one token. The first feature marks the token after which a reply begins, and
    # the second marks all others, after which the turn ends.
    begins_reply = tokenizer.convert_tokens_to_ids("assistant\n")
    with torch.no_grad():
        embeddings = model.get_input_embeddings().weight  # [token, feature]
        embeddings[:, :2] = torch.tensor([0.0, 1.0])
        embeddings[begins_reply, :2] = torch.tensor([1.0, 0.0])
        model.lm_head.weight[tokenizer.convert_tokens_to_ids(replies), 0] = 5
        model.lm_head.weight[tokenizer.eos_token_id, 1] = 5
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


@pytest.fixture
def run_demo(here, monkeypatch):
    """Runs a demo, and returns its variables."""

    def run(name, *arguments):
        path = str(ROOT / "demos" / "llm" / name)
        monkeypatch.setattr(sys, "argv", [path, *arguments])
        return runpy.run_path(path, run_name="__main__")

    return run


def test_imitation_and_then_the_reward(data, run_demo):
    walks = data["train"].filter(verb="walk", adverb="none", max_length=2).sample(8)
    export_chats(walks, "walks.jsonl", template="{observation}")
    replies = [f"Actions: {actions}" for actions in GUESSES]
    save_guessing_model("start", Path("walks.jsonl").read_text(), replies)

    run_demo("imitate.py", "walks.jsonl", "tuned", "--model", "start")
    variables = run_demo("reinforce.py", "walks.jsonl", "tuned", "reinforced", "3")
    assert variables["change"].norm() > 0


def test_each_group_has_one_scene_and_the_tool_earns_the_reward(data, run_demo, monkeypatch):
    save_guessing_model("start", ChatEnvironment().reset(seed=0), list(map(tool_call, GUESSES)))
    prompts, real_reset = [], ChatEnvironment.reset

    def reset(self, **row):
        prompts.append(real_reset(self, **row))
        return prompts[-1]

    monkeypatch.setattr(ChatEnvironment, "reset", reset)
    history = run_demo("use_the_tool.py", "start", "trained", "3")["trainer"].state.log_history

    groups = [set(prompts[start : start + 4]) for start in range(0, len(prompts), 4)]
    assert [len(group) for group in groups] == [1] * 6
    assert len(set(prompts)) == 6
    steps = [entry for entry in history if "reward" in entry]
    assert [step["tools/failure_frequency"] for step in steps] == [0] * 3
    assert 0 < sum(step["reward"] for step in steps) < 3
