"""The parts together: their loss on demonstrations, and the price of what the words do."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents import Config, Model, bounded
from gscan_agents.zoo.composer import senses
from gscan_agents.zoo.composer.explain import explain
from gscan_agents.zoo.composer.manner import Manner
from gscan_agents.zoo.composer.pointer import Pointer
from gscan_agents.zoo.composer.policy import ComposerPolicy
from gscan_agents.zoo.composer.way import Route, Way
from gscan_env import Task
from gscan_env.toolkit import PAD


@dataclass(frozen=True)
class ComposerConfig(Config):
    steps: int | None = bounded(1300, 1)
    evaluations: int = bounded(1, 1)
    """By default the last weights are kept, since dev has no example of a few-shot word."""
    batch_size: int = bounded(64, 1)
    learning_rate: float = bounded(0.1)
    price: float = bounded(6e-4)
    """Of each unit of a word's weights. It keeps a word out of the parts that do not need it."""
    starts: int = bounded(32)
    """How many random starts a word's manner gets when it is fitted alone."""
    longest_run: int = bounded(6, 1)
    """The most gestures in a row that are told apart."""
    hop_price: float = bounded(0.03)
    keep_price: float = bounded(0.03)
    """Of each use of a gate. With the fewest keeps that fit train, clauses can nest."""


class Composer(Model):
    built_in = (
        "Our design, made knowing the splits: it sees the grid after each action, and its parts "
        "(pointer, way, route, actor, manner) are a strong prior on what a word can mean. It is "
        "given the grid's geometry, the agent's channels and which actions move it, and no word, "
        "attribute, route or adverb."
    )

    def __init__(self, config: ComposerConfig, task: Task) -> None:
        super().__init__()
        self._config, self.task = config, task
        words, channels = len(task.vocabulary), len(senses.attribute_channels(task.grid_shape[2]))
        self.pointer = Pointer(words, senses.layers_of(task.grid_shape[2]))
        self.way = Way(words, channels)
        self.route, self.manner = Route(words), Manner(words, config.longest_run)

    def bags(self, tokens: np.ndarray) -> Tensor:
        """Which words each command has. Only the pointer sees their order."""
        said = np.zeros((len(tokens), len(self.task.vocabulary)), np.float32)
        np.put_along_axis(said, tokens, 1, axis=1)
        said[:, PAD] = 0
        return self.tensor(said)

    def losses(
        self, tokens: np.ndarray, grids: np.ndarray, actions: np.ndarray
    ) -> dict[str, Tensor]:
        """Each part is given what the replay shows of the part before it."""
        targets, moves, gestures = senses.replayed(grids, actions)
        things, bags = senses.things_in(grids[:, 0]), self.bags(tokens)

        there = (things.cells == targets[:, None]).all(2) & things.channels.any(2)
        scores = self.pointer.beliefs(tokens, things)[-1]
        pointing = nn.functional.cross_entropy(
            scores, self.tensor(there.argmax(1)), reduction="none"
        )

        said = bags[moves.example]
        chances = self.route(said, moves.situation, self.way(said, moves.situation))
        moving = self.route.machine.surprise(chances, moves.taken, moves.example)

        gesturing = self.manner.surprise(bags, self.manner.words[None], gestures)
        return {
            "pointing": (pointing * self.tensor(there.any(1))).mean(),
            "moving": moving.mean(),
            "gesturing": gesturing.sum() / len(tokens),
        }

    @torch.no_grad()
    def constrain(self, gates: Collection[int]) -> None:
        """A word can ask for a thing, a relation or a move, but not rule out what it never met."""
        for table in (self.pointer.asks, self.pointer.relations, self.way.words, self.route.words):
            table.clamp_(min=0)
        self.pointer.settle_gates(but=gates)

    def price(self, tokens: np.ndarray) -> Tensor:
        """Of what the words do. A large weight costs little more than a small one."""
        config, pointer = self._config, self.pointer
        tables = pointer.relations, self.way.words, self.route.words, self.manner.words
        weights = torch.cat([table.flatten() for table in tables]).abs().log1p().sum()
        hops, keeps = pointer.openings[self.tensor(tokens)].sum(1).mean(0)
        gates = config.hop_price * hops + config.keep_price * keeps
        return config.price * (weights + 2 * pointer.asks.log1p().sum()) + gates

    def explain(self) -> str:
        return explain(self)

    def policy(self, task: Task) -> ComposerPolicy:
        return ComposerPolicy(self)
