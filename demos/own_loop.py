"""Your own training loop, and a result that a report can average with others."""

import argparse
import itertools

import torch
from own_model import Pointer

import gscan_agents
import gscan_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", nargs="?", type=int, default=3000)
parser.add_argument("seed", nargs="?", type=int, default=0)
arguments = parser.parse_args()
steps, seed = arguments.steps, arguments.seed

data = gscan_env.load()
task = gscan_env.Task.of(data)
torch.manual_seed(seed)
model = Pointer(task)
optimizer = torch.optim.Adam(model.parameters(), 2e-3)

loader = gscan_agents.data_loader(data["train"], 64, seed)
for batch in itertools.islice(loader, steps):
    logits = model(batch["grid"], batch["command"], batch["previous"])  # [batch, step, action]
    loss = torch.nn.functional.cross_entropy(logits.transpose(1, 2), batch["actions"])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

# With the seed, a report averages the runs. With the training data, it checks for leaks.
policy = model.as_policy(task)
about = {"label": "own loop", "training_seed": seed, "trained_on": data["train"]}
result = gscan_env.evaluate(policy, data, "A", limit=500, quick=True, **about)
result.save(f"runs/own-loop/seed{seed}.json")
print("exact match on a sample of A:", result["splits"]["random"]["exact_match"])
