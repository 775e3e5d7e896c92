"""Goes on from a fine-tuned model by GRPO, with the exact reward: docs/llm.md.

python demos/llm/reinforce.py train.jsonl runs/tuned runs/reinforced [STEPS]
"""

import sys

import torch
from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer

from gscan_env import reply_reward

examples, model, folder = sys.argv[1:4]
gpu = torch.cuda.is_available()
settings = GRPOConfig(
    folder,
    max_steps=int(sys.argv[4]) if sys.argv[4:] else 10,
    per_device_train_batch_size=8,
    num_generations=4,
    max_completion_length=48,
    mask_truncated_completions=True,
    learning_rate=1e-5,
    gradient_checkpointing=False,
    bf16=gpu,
    use_cpu=not gpu,
    logging_steps=1,
    save_strategy="no",
)
data = load_dataset("json", data_files=examples, split="train")
trainer = GRPOTrainer(model, reply_reward, settings, train_dataset=data)
before = torch.nn.utils.parameters_to_vector(trainer.model.parameters()).detach()
trainer.train()
trainer.save_model(folder)
moved = torch.nn.utils.parameters_to_vector(trainer.model.parameters()) - before
print("rewards:", [entry["reward"] for entry in trainer.state.log_history if "reward" in entry])
print(f"the weights moved by {moved.norm():.3f}")
