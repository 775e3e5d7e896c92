"""Variants of the composer with one part changed, for demos/sweeps/composer-ablations.toml."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from gscan_agents.zoo.composer.agent import AGENT, ComposerLearner, Stage
from gscan_agents.zoo.composer.network import Composer
from gscan_agents.zoo.composer.pointer import HOP, KEEP, Pointer
from gscan_agents.zoo.composer.symbols import DIRECTION_COUNT, DIRECTIONS
from gscan_agents.zoo.composer.way import Way
from gscan_env import Examples
from gscan_env.data.storage import Table
from gscan_env.toolkit import Ragged

SIGN_COUNT = 3
"""Along one axis, the target is behind the agent, level with it or ahead of it."""
FEW_SHOT_BELOW = 100
"""An adverb with fewer training examples than this is the few-shot adverb."""


def changed(change, **preset):
    """Return the composer agent, with `change` applied to each new network."""

    def model(config, task):
        network = Composer(config, task)
        change(network)
        return network

    return replace(AGENT, model=model, preset=preset)


class WholeObjects(Pointer):
    """A word scores each combination of attributes, and not each attribute."""

    def __init__(self, vocabulary_size, layers):
        super().__init__(vocabulary_size, layers)
        self.queries = nn.Parameter(torch.zeros(vocabulary_size, 2 ** layers.shape[1]))

    def ask_scores(self, words, attributes):
        """Look each object up by its attributes, read as a binary number."""
        combinations = (attributes @ 2.0 ** torch.arange(attributes.shape[2])).long()
        return self.queries[words[..., None], combinations[:, None]]


class OwnDirections(Way):
    """Each direction has weights of its own, for each side on which the target can lie."""

    copies = SIGN_COUNT * SIGN_COUNT * DIRECTION_COUNT

    def __init__(self, way):
        super().__init__(len(way.word_weights), attribute_count=0)
        feature_count, action_count = way.shared_weights.shape
        self.shared_weights = nn.Parameter(torch.zeros(self.copies * feature_count, action_count))

    def features(self, situation):
        """Put the shared features in the slots of one copy of the weights, and zeros elsewhere."""
        shared, for_words = super().features(situation)
        east, south = (situation.target_sign[:, :2] + 1).T
        side = SIGN_COUNT * east + south  # [batch]
        copy = DIRECTION_COUNT * side[:, None] + DIRECTIONS  # [batch, direction]
        is_copy = np.eye(self.copies, dtype=np.float32)[copy]
        spread = is_copy[..., None] * shared[:, :, None]  # [batch, direction, copy, feature]
        return spread.reshape(len(shared), DIRECTION_COUNT, -1), for_words


def whole_objects(network):
    """Replace the pointer by `WholeObjects`."""
    network.pointer = WholeObjects(len(network.pointer.queries), network.pointer.layers.numpy())


def own_directions(network):
    """Replace the way by `OwnDirections`."""
    network.way = OwnDirections(network.way)


class EvenDraws(ComposerLearner):
    """Draws all examples with the same probability."""

    def sampling_weights(self, examples_per_word):
        """Give every command the same weight."""
        return np.ones(len(self._bags))


class ShuffledShots(ComposerLearner):
    """The actions of each example of the few-shot adverb are put in a random order."""

    def __init__(self, config, model, train):
        rng = np.random.default_rng(config.seed)
        _, adverbs = train.attribute("adverb")
        shots = np.flatnonzero(np.bincount(adverbs)[adverbs] < FEW_SHOT_BELOW)
        shuffled = Ragged.of(rng.permutation(train.actions[i]).tobytes() for i in shots)
        answers = train.actions.replace(shots, shuffled)
        table = Table.build(train.table.benchmark, train.commands, train.scenes, answers)
        super().__init__(config, model, Examples(table, np.arange(len(table))))


class EarlyKeep(ComposerLearner):
    """Keeps are learned together with hops, before any command with two clauses is seen."""

    stages = (
        Stage(ends=0.1, length_quantile=0.1),
        Stage(ends=0.4, length_quantile=0.4, learning_gates=(HOP, KEEP)),
        Stage(ends=0.65, length_quantile=1, learning_gates=(KEEP,)),
        Stage(ends=1, length_quantile=1),
    )


WHOLE_OBJECTS = changed(whole_objects)
OWN_DIRECTIONS = changed(own_directions)
NO_ROUTE = changed(lambda network: network.route.word_weights.requires_grad_(False))
NO_ACTOR = changed(lambda network: network.manner.actor.requires_grad_(False))
NO_MANNER = changed(lambda network: network.manner.word_weights.requires_grad_(False), starts=0)
EVEN_DRAWS = replace(AGENT, learner=EvenDraws)
SHUFFLED_SHOTS = replace(AGENT, learner=ShuffledShots)
NO_PRIOR = replace(AGENT, learner=EarlyKeep, preset={"keep_price": 0.0})
