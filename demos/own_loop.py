"""Your own training loop, and a result that a report can average with others.

Usage: python demos/own_loop.py [STEPS] [SEED]
"""

import itertools
import sys

import torch
from own_model import Pointer

import gscan_agents
import gscan_env

steps = int(sys.argv[1]) if sys.argv[1:] else 3000
seed = int(sys.argv[2]) if sys.argv[2:] else 0

data = gscan_env.load()
task = gscan_env.Task.of(data)
torch.manual_seed(seed)
model = Pointer(task)
optimizer = torch.optim.Adam(model.parameters(), 2e-3)
for batch in itertools.islice(gscan_agents.data_loader(data["train"], 64, seed), steps):
    logits = model(batch["grid"], batch["command"], batch["previous"])
    loss = torch.nn.functional.cross_entropy(logits.transpose(1, 2), batch["actions"])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

policy = model.as_policy(task)
about = {"label": "own loop", "training_seed": seed, "trained_on": data["train"]}
result = gscan_env.evaluate(policy, data, "A", limit=500, quick=True, **about)
result.save(f"runs/own-loop/seed{seed}.json")
print("exact match on a sample of A:", result["splits"]["random"]["exact_match"])
