"""Fine-tunes a small language model on exported examples, with TRL: docs/llm.md.

python demos/llm/imitate.py train.jsonl runs/tuned
"""

import sys

import torch
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer

examples, folder = sys.argv[1:3]
gpu = torch.cuda.is_available()
settings = SFTConfig(
    folder,
    num_train_epochs=1,
    per_device_train_batch_size=16 if gpu else 1,  # on a CPU, padding costs more than it saves
    gradient_accumulation_steps=1 if gpu else 2,
    learning_rate=2e-4,
    warmup_steps=20,
    gradient_checkpointing=False,
    bf16=gpu,
    use_cpu=not gpu,
    model_init_kwargs={"dtype": "float32"},
    save_strategy="no",
    seed=0,
)
trainer = SFTTrainer(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    settings,
    train_dataset=load_dataset("json", data_files=examples, split="train"),
)
trainer.model.get_input_embeddings().requires_grad_(False)
trainer.save_metrics("train", trainer.train().metrics)
trainer.save_model(folder)
