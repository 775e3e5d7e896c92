"""Trains a fine-tuned model further by GRPO, with the exact reward. See docs/llm.md.

python demos/llm/reinforce.py train.jsonl runs/tuned runs/reinforced [STEPS]
"""

import argparse

import torch
from datasets import load_dataset
from torch.nn.utils import parameters_to_vector
from trl import GRPOConfig, GRPOTrainer

from gscan_env import reply_reward

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("examples", help="a .jsonl file from gscan export")
parser.add_argument("model", help="the model to start from")
parser.add_argument("folder", help="where the trained model is saved")
parser.add_argument("steps", nargs="?", type=int, default=10)
args = parser.parse_args()

gpu = torch.cuda.is_available()
settings = GRPOConfig(
    args.folder,
    max_steps=args.steps,
    per_device_train_batch_size=8,
    num_generations=4,  # so each step compares four replies to each of two prompts
    max_completion_length=48,
    mask_truncated_completions=True,  # the reward cannot see that this limit cut a list
    learning_rate=1e-5,
    gradient_checkpointing=False,
    bf16=gpu,
    use_cpu=not gpu,
    logging_steps=1,
    save_strategy="no",
)
data = load_dataset("json", data_files=args.examples, split="train")
trainer = GRPOTrainer(args.model, reply_reward, settings, train_dataset=data)

# The weights only move if some replies to one prompt earn more than others.
weights_before = parameters_to_vector(trainer.model.parameters()).detach()
trainer.train()
trainer.save_model(args.folder)
change = parameters_to_vector(trainer.model.parameters()) - weights_before

print("rewards:", [entry["reward"] for entry in trainer.state.log_history if "reward" in entry])
print(f"the weights moved by {change.norm():.3f}")
