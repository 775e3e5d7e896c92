"""Fine-tunes a small language model on exported examples, with TRL. See docs/llm.md.

python demos/llm/imitate.py train.jsonl runs/tuned
"""

import argparse

import torch
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("examples", help="a .jsonl file from gscan export")
parser.add_argument("folder", help="where the tuned model is saved")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
args = parser.parse_args()

gpu = torch.cuda.is_available()
settings = SFTConfig(
    args.folder,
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
data = load_dataset("json", data_files=args.examples, split="train")
trainer = SFTTrainer(args.model, settings, train_dataset=data)
# The task has few words, so the large embedding table need not be trained.
trainer.model.get_input_embeddings().requires_grad_(False)

outcome = trainer.train()
trainer.save_metrics("train", outcome.metrics)
trainer.save_model(args.folder)
print(f"mean loss: {outcome.training_loss:.3f}")
