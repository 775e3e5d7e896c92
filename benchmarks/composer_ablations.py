"""The composer with one part removed at a time: demos/sweeps/composer-ablations.toml."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from gscan_agents.zoo.composer.agent import AGENT, ComposerLearner, Stage
from gscan_agents.zoo.composer.network import Composer
from gscan_agents.zoo.composer.pointer import HOP, KEEP, Pointer
from gscan_agents.zoo.composer.way import Way
from gscan_env import Examples
from gscan_env.data.storage import Table
from gscan_env.toolkit import Ragged


def changed(change, **preset):
    def model(config, task):
        network = Composer(config, task)
        change(network)
        return network

    return replace(AGENT, model=model, preset=preset)


class WholeObjects(Pointer):
    """A word scores each combination of channels, and not each channel."""

    def __init__(self, words, layers):
        super().__init__(words, layers)
        self.asks = nn.Parameter(torch.zeros(words, 2 ** layers.shape[1]))

    def _asked(self, words, channels):
        kinds = (channels @ 2.0 ** torch.arange(channels.shape[2])).long()
        return self.asks[words[..., None], kinds[:, None]]


class OwnDirections(Way):
    """Each direction, in each quarter that the target may lie in, has weights of its own."""

    def __init__(self, way):
        super().__init__(len(way.words), 0)
        self.plain = nn.Parameter(torch.zeros(36 * len(way.plain), 3))

    def features(self, seen):
        plain, habits = super().features(seen)
        which = np.eye(36, dtype=np.float32)[(seen.ahead[:, :2] + 1) @ [[12], [4]] + np.arange(4)]
        return (which[..., None] * plain[:, :, None]).reshape(len(plain), 4, -1), habits


def whole_objects(network):
    network.pointer = WholeObjects(len(network.pointer.asks), network.pointer.layers.numpy())


def own_directions(network):
    network.way = OwnDirections(network.way)


class EvenDraws(ComposerLearner):
    def weights(self, uses):
        return np.ones(len(self._bags))


class ShuffledShots(ComposerLearner):
    """The actions of each example of the rarest adverb are put in a random order."""

    def __init__(self, config, model, train):
        adverbs, rng = train.attribute("adverb")[1], np.random.default_rng(config.seed)
        shots = np.flatnonzero(np.bincount(adverbs)[adverbs] < 100)
        shuffled = Ragged.of(rng.permutation(train.actions[i]).tobytes() for i in shots)
        answers = train.actions.replace(shots, shuffled)
        table = Table.build(train.table.benchmark, train.commands, train.scenes, answers)
        super().__init__(config, model, Examples(table, np.arange(len(table))))


class EarlyKeep(ComposerLearner):
    """Keeps are learned together with hops, before any command with two clauses is seen."""

    stages = (
        Stage(0.1, 0.1),
        Stage(0.4, 0.4, (HOP, KEEP)),
        Stage(0.65, 1, (KEEP,)),
        Stage(1, 1),
    )


WHOLE_OBJECTS, OWN_DIRECTIONS = changed(whole_objects), changed(own_directions)
NO_ROUTE = changed(lambda network: network.route.words.requires_grad_(False))
NO_ACTOR = changed(lambda network: network.manner.actor.requires_grad_(False))
NO_MANNER = changed(lambda network: network.manner.words.requires_grad_(False), starts=0)
EVEN_DRAWS = replace(AGENT, learner=EvenDraws)
SHUFFLED_SHOTS = replace(AGENT, learner=ShuffledShots)
NO_PRIOR = replace(AGENT, learner=EarlyKeep, preset={"keep_price": 0.0})
