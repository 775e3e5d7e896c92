"""Trains a model by GRPO to act through a tool, seeing the scene after each call. See docs/llm.md.

python demos/llm/use_the_tool.py MODEL runs/with-tool [STEPS]
"""

import argparse
from functools import partial

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from gscan_env.chat import ChatEnvironment

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="the model to start from, whose chat template must have tools")
parser.add_argument("folder", help="where the trained model is saved")
parser.add_argument("steps", nargs="?", type=int, default=10)
args = parser.parse_args()

gpu = torch.cuda.is_available()
settings = GRPOConfig(
    args.folder,
    max_steps=args.steps,
    per_device_train_batch_size=8,
    num_generations=4,  # so each step compares four episodes in each of two scenes
    max_completion_length=512,  # this counts the scenes that the tool returns too
    chat_template_kwargs={"enable_thinking": False},
    learning_rate=1e-5,
    gradient_checkpointing=False,
    bf16=gpu,
    use_cpu=not gpu,
    logging_steps=1,
    save_strategy="no",
)
short_walks = {"verb": "walk", "adverb": "none", "max_length": 2}
trainer = GRPOTrainer(
    args.model,
    args=settings,
    # Each row draws one scene. The environment writes the prompt, and gives the reward.
    train_dataset=Dataset.from_dict({"seed": range(10_000)}),
    environment_factory=partial(ChatEnvironment, reward="command", filter=short_walks),
)
trainer.train()
trainer.save_model(args.folder)
print("rewards:", [entry["reward"] for entry in trainer.state.log_history if "reward" in entry])
