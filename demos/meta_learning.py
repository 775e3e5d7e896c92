"""Learn to pick an adverb up from four solved examples, and be scored on adverbs never met."""

import argparse
import itertools
from statistics import mean

import torch
from torch import nn

import gscan_agents
import gscan_env
from gscan_env import Action

ADVERBS = [f"manner{i + 1}" for i in range(70)]
TRAINED_ADVERBS, NEW_ADVERBS = ADVERBS[:60], ADVERBS[60:]
SUPPORT_SIZE = 4
PLAIN_WALKS = {"verb": "walk", "size": "none"}


class Meta(gscan_agents.SequenceModel):
    """Plans from the command, two places, and a summary of the support's actions."""

    built_in = "Our design: it reads the actions of its support, and not their scenes."

    def __init__(self, task, width: int = 96):
        super().__init__()
        self.size_channels = [i for i, name in enumerate(task.channels) if name.startswith("size")]
        self.agent_channel = task.channels.index("agent")
        self.words = nn.EmbeddingBag(len(task.vocabulary), width, mode="sum", padding_idx=0)
        self.query = nn.Linear(width, len(task.channels))
        # Each cell has one vector for holding the target, and one for holding the agent.
        self.places = nn.Parameter(torch.randn(2, task.grid_size**2, width))
        self.actions = nn.Embedding(len(Action) + 1, width)  # One more symbol marks the start.
        self.reader = nn.Sequential(nn.Conv1d(width, width, kernel_size=7, padding=3), nn.ReLU())
        self.mix = nn.Sequential(nn.Linear(4 * width, 256), nn.ReLU(), nn.Linear(256, width))
        self.decoder = nn.LSTM(2 * width, 128, batch_first=True)
        self.out = nn.Linear(128, len(Action))

    def forward(self, grid, command, previous, support):
        """Return the logits of each next action, `[batch, step, action]`."""
        words = self.words(command)  # [batch, width]
        cells = grid.flatten(1, 2)  # [batch, cell, channel]

        # The command attends to the cells that hold an object.
        is_empty = cells[..., self.size_channels].sum(2) == 0
        scores = (cells * self.query(words)[:, None]).sum(2) - 1e4 * is_empty  # [batch, cell]
        target = scores.softmax(1) @ self.places[0]  # [batch, width]
        agent = cells[..., self.agent_channel] @ self.places[1]

        # A convolution looks for gestures anywhere in the support's actions.
        solved = support["previous"]  # [batch, example, step]
        manner = torch.zeros_like(words)
        if solved.shape[1] > 0:
            manner = self.reader(self.actions(solved.flatten(1)).mT).amax(2)

        plan = self.mix(torch.cat([words, target, agent, manner], 1))
        actions = self.actions(previous)  # [batch, step, width]
        states, _ = self.decoder(torch.cat([actions, plan[:, None].expand_as(actions)], 2))
        return self.out(states)


def shuffle_adverbs(batch, vocabulary):
    """Give the adverbs other names in each row, so that only its support tells what one means."""
    rows = len(batch["command"])
    adverb_ids = torch.tensor([vocabulary.ids[name] for name in ADVERBS])
    new_ids = torch.arange(len(vocabulary)).repeat(rows, 1)  # [row, old id]
    new_ids[:, adverb_ids] = adverb_ids[torch.rand(rows, len(ADVERBS)).argsort(1)]
    for part in (batch, batch["support"]):
        part["command"] = new_ids.gather(1, part["command"].flatten(1)).view_as(part["command"])


def train(task, examples, steps):
    """Return a model that has learned from the examples, each with others as its support."""
    torch.manual_seed(0)
    model = Meta(task)
    support = gscan_env.Support(examples, SUPPORT_SIZE)
    loader = gscan_agents.data_loader(examples, 32, support=support)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)

    epoch_after_epoch = itertools.chain.from_iterable(itertools.repeat(loader))
    for batch in itertools.islice(epoch_after_epoch, steps):
        shuffle_adverbs(batch, task.vocabulary)
        optimizer.zero_grad()
        model.loss(batch).backward()
        optimizer.step()
        schedule.step()
    return model


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", nargs="?", type=int, default=4000)
parser.add_argument("folder", nargs="?", default="runs/meta", help="for the results")
arguments = parser.parse_args()

# Train keeps k examples of each new adverb. The model meets those only as a support.
data = gscan_env.load(
    grid_size=4,
    extra_adverbs=len(ADVERBS),
    adverb_types=["spinning", "cautious"],
    per_adverb=1000,
    held_out=NEW_ADVERBS,
    k=SUPPORT_SIZE,
)
task = gscan_env.Task.of(data)
examples = data["train"].filter(**PLAIN_WALKS).filter(adverb=TRAINED_ADVERBS)
model = train(task, examples, arguments.steps)

for count in (SUPPORT_SIZE, 0):
    policy = model.as_policy(task, support=gscan_env.Support(data["train"], count))
    scores = []
    for adverb in NEW_ADVERBS:
        result = gscan_env.evaluate(
            policy,
            data[adverb].filter(**PLAIN_WALKS),
            label=f"support={count}",
            training_seed=0,
            trained_on=examples,
            quick=True,
        )
        result = result.changed(command=f"python demos/meta_learning.py {arguments.steps}")
        result.save(f"{arguments.folder}/support{count}-{adverb}.json")
        scores.append(result.splits[adverb]["exact_match"])
    print(f"With {count} solved examples, exact match on new adverbs: {mean(scores):.1f}")
