"""Learn to pick an adverb up from four solved examples, and be scored on adverbs never met.

Usage: python demos/meta_learning.py [STEPS] [FOLDER]
"""

import itertools
import sys

import torch
from torch import nn

import gscan_agents
import gscan_env

steps = int(sys.argv[1]) if sys.argv[1:] else 4000
out = sys.argv[2] if sys.argv[2:] else "runs/meta"
names = [f"manner{i + 1}" for i in range(70)]
met, unmet = names[:60], names[60:]
added = {"extra_adverbs": 70, "adverb_types": ["spinning", "cautious"], "per_adverb": 1000}
data = gscan_env.load(grid_size=4, k=4, held_out=unmet, **added)
task = gscan_env.Task.of(data)


class Meta(gscan_agents.SequenceModel):
    built_in = "Our design: it reads the actions of its support, and not their scenes."

    def __init__(self, task, width: int = 96):
        super().__init__()
        self.words = nn.EmbeddingBag(len(task.vocabulary), width, mode="sum", padding_idx=0)
        self.query = nn.Linear(width, task.grid_shape[2])
        self.places = nn.Parameter(torch.randn(2, task.grid_size**2, width))
        self.actions = nn.Embedding(8, width)
        self.reader = nn.Sequential(nn.Conv1d(width, width, 7, padding=3), nn.ReLU())
        self.mix = nn.Sequential(nn.Linear(4 * width, 256), nn.ReLU(), nn.Linear(256, width))
        self.decoder = nn.LSTM(2 * width, 128, batch_first=True)
        self.out = nn.Linear(128, 7)

    def forward(self, grid, command, previous, support):
        words, cells = self.words(command), grid.flatten(1, 2)
        scores = (cells * self.query(words)[:, None]).sum(2) - 1e4 * (cells[..., :4].sum(2) == 0)
        target, agent = scores.softmax(1) @ self.places[0], cells[..., 11] @ self.places[1]
        manner = torch.zeros_like(words)
        if support["previous"].shape[1]:
            manner = self.reader(self.actions(support["previous"].flatten(1)).mT).amax(2)
        plan = self.mix(torch.cat([words, target, agent, manner], 1))
        actions = self.actions(previous)
        return self.out(self.decoder(torch.cat([actions, plan[:, None].expand_as(actions)], 2))[0])


torch.manual_seed(0)
model, walks = Meta(task), data["train"].filter(verb="walk", size="none")
seen = walks.filter(adverb=met)
loader = gscan_agents.data_loader(seen, 32, support=gscan_env.Support(seen, 4))
optimizer = torch.optim.Adam(model.parameters(), 3e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
ids = torch.tensor([task.vocabulary.ids[name] for name in names])
for batch in itertools.islice(itertools.chain.from_iterable(itertools.repeat(loader)), steps):
    # Each episode has its own names, so that only the support can tell what an adverb means.
    renamed = torch.arange(len(task.vocabulary)).repeat(len(batch["command"]), 1)
    renamed[:, ids] = ids[torch.rand(len(renamed), len(ids)).argsort(1)]
    for part in (batch, batch["support"]):
        part["command"] = renamed.gather(1, part["command"].flatten(1)).view_as(part["command"])
    optimizer.zero_grad()
    model.loss(batch).backward()
    optimizer.step()
    schedule.step()

for count in (4, 0):
    policy = model.as_policy(task, support=gscan_env.Support(data["train"], count))
    scores = []
    for name in unmet:
        asked = data[name].filter(verb="walk", size="none")
        about = {"label": f"support={count}", "training_seed": 0, "trained_on": seen, "quick": True}
        result = gscan_env.evaluate(policy, asked, **about)
        result = result.changed(command=f"python demos/meta_learning.py {steps}")
        result.save(f"{out}/support{count}-{name}.json")
        scores.append(result.splits[name]["exact_match"])
    print(f"With {count} solved examples, exact match on new adverbs: {sum(scores) / 10:.1f}")
