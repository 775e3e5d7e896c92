"""The composer's parts together, with the losses and the penalty that training minimises."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents import Model
from gscan_agents.zoo.composer import features
from gscan_agents.zoo.composer.config import ComposerConfig
from gscan_agents.zoo.composer.explain import explain
from gscan_agents.zoo.composer.labels import Demonstrations, MoveLabels, labels_of
from gscan_agents.zoo.composer.manner import Manner
from gscan_agents.zoo.composer.pointer import Pointer
from gscan_agents.zoo.composer.policy import ComposerPolicy
from gscan_agents.zoo.composer.route import Route
from gscan_agents.zoo.composer.way import Way
from gscan_env import Task

_QUERY_PENALTY_FACTOR = 2
"""The pointer's queries are penalised this many times as much as a word's other weights."""

_NAMES_IN_FILES = {
    "pointer.queries": "pointer.asks",
    "pointer.gate_logits": "pointer.gates",
    "pointer.relation_weights": "pointer.relations",
    "pointer.offset_bias": "pointer.plain",
    "way.shared_weights": "way.plain",
    "way.word_weights": "way.words",
    "route.first_step_bias": "route.plain",
    "route.word_weights": "route.words",
    "route.wall_weight": "route.wall",
    "route.closer_weight": "route.nearer",
    "route.reverse_weight": "route.back",
    "manner.begin_bias": "manner.plain",
    "manner.word_weights": "manner.words",
}
"""The key under which a run's files store each parameter, where that is not its name."""


class Composer(Model):
    """The pointer, the way, the route and the manner, which holds the actor."""

    built_in = (
        "Our design, made knowing the splits: it sees the grid after each action, and its parts "
        "(pointer, way, route, actor, manner) are a strong prior on what a word can mean. It is "
        "given the grid's geometry, the agent's channels and which actions move it, and no word, "
        "attribute, route or adverb."
    )

    def __init__(self, config: ComposerConfig, task: Task) -> None:
        super().__init__()
        self._config = config
        self.task = task
        vocabulary_size = len(task.vocabulary)
        self.reader = features.GridReader(task.world)
        self.pointer = Pointer(vocabulary_size, self.reader.layers)
        self.way = Way(vocabulary_size, attribute_count=len(self.reader.attribute_names))
        self.route = Route(vocabulary_size)
        self.manner = Manner(vocabulary_size, config.longest_run)

    def bags(self, tokens: np.ndarray) -> Tensor:
        """Return the `[batch, word]` bags of words of the `[batch, position]` commands."""
        return self.tensor(features.bags_of_words(tokens, len(self.task.vocabulary)))

    def losses(self, demonstrations: Demonstrations) -> dict[str, Tensor]:
        """Return the three losses, each as a scalar mean over the batch.

        For one example, let w be the command and x the scene. Let o be the object on which the last
        walk ends, m_1 ... m_K the moves, and g_k the gestures that lead up to move k. Then

            pointing  = -log softmax(pointer(w, x))[o]
            moving    = -log sum_z prod_k P_route(m_k, z_k | z_{k-1}, w, situation_k)
            gesturing = -sum_k log sum_h prod_t P_manner(g_kt, h_t | h_{t-1}, w, bearing_kt)

        z and h are the paths of the route's and the manner's hidden states, which the forward
        algorithm sums over. P_route includes the way, and P_manner includes the actor.

        This is teacher forcing between the parts: a situation is computed from the true target,
        and a bearing from the true move. So no two of the losses share a weight.
        """
        labels = labels_of(demonstrations, self.reader)
        tokens = demonstrations.tokens
        bags = self.bags(tokens)
        return {
            "pointing": self._pointing_loss(tokens, demonstrations.grids[:, 0], labels.targets),
            "moving": self._moving_loss(bags, labels.moves),
            "gesturing": self.manner.nll(bags, labels.gestures).sum() / len(tokens),
        }

    def _pointing_loss(self, tokens: np.ndarray, grids: np.ndarray, targets: np.ndarray) -> Tensor:
        """Return the cross-entropy of the objects in the `[batch, 2]` target cells."""
        objects = self.reader.objects(grids)
        in_target_cell = (objects.cells == targets[:, None]).all(2)  # [batch, object]
        is_target = in_target_cell & objects.attributes.any(2)  # padding is no object
        # If a box shares the target's cell, argmax takes the target, which is listed first.
        target_objects = self.tensor(is_target.argmax(1))
        scores = self.pointer(tokens, objects)
        nll = nn.functional.cross_entropy(scores, target_objects, reduction="none")  # [batch]
        # A demonstration that ends on an empty cell says nothing about the target.
        has_target = self.tensor(is_target.any(1))
        return torch.where(has_target, nll, 0.0).mean()

    def _moving_loss(self, bags: Tensor, labels: MoveLabels) -> Tensor:
        """Return the negative log-likelihood of an example's moves. `bags` is `[batch, word]`."""
        bags_by_move = bags[labels.example]  # [move, word]
        proposal = self.way(bags_by_move, labels.situation)
        arc_probabilities = self.route(bags_by_move, labels.situation, proposal)  # [move, arc]
        return self.route.hmm.nll(arc_probabilities, labels.move, labels.example).mean()

    def penalty(self, tokens: np.ndarray) -> Tensor:
        """Return the scalar sparsity penalty for a batch of `[batch, position]` commands.

        Each weight v of a word costs `price * log(1 + |v|)`. Near zero this acts as an L1 penalty,
        and removes the weights that are not needed. Unlike L1 it barely grows for a large weight,
        so the weights that are needed can make the model confident.

        Each open gate in a command costs `hop_price` or `keep_price`.
        """
        config = self._config
        tables = [
            self.pointer.relation_weights,
            self.way.word_weights,
            self.route.word_weights,
            self.manner.word_weights,
        ]
        for_tables = torch.cat([table.flatten() for table in tables]).abs().log1p().sum()
        gates = self.pointer.gate_values()[self.tensor(tokens)]  # [batch, position, 2]
        mean_hops, mean_keeps = gates.sum(1).mean(0)
        for_gates = config.hop_price * mean_hops + config.keep_price * mean_keeps
        for_queries = _QUERY_PENALTY_FACTOR * self.pointer.queries.log1p().sum()
        return config.price * (for_tables + for_queries) + for_gates

    @torch.no_grad()
    def constrain(self, learning_gates: Collection[int]) -> None:
        """Project the weights onto their allowed range, as in projected gradient descent.

        A word's weights are never negative, so it can favour an attribute or a move, and cannot
        rule one out. Otherwise "square" could learn to rule out red objects when training has no
        red square as a target.

        Args:
            learning_gates: The kinds of gate that stay soft. See `Pointer.constrain_gates`.
        """
        self.pointer.queries.clamp_(min=0)
        self.pointer.relation_weights.clamp_(min=0)
        self.way.word_weights.clamp_(min=0)
        self.route.word_weights.clamp_(min=0)
        self.pointer.constrain_gates(learning_gates)

    def explain(self) -> str:
        """Describe what each word has learned."""
        return explain(self.task, self.pointer, self.way, self.route, self.manner)

    def policy(self, task: Task) -> ComposerPolicy:
        """Return a policy that acts with the present weights, on a grid of any size."""
        return ComposerPolicy(self.reader, self.pointer, self.way, self.route, self.manner)

    def state_dict(self, *arguments: Any, **options: Any) -> Any:
        """Return the weights, under the keys that a run's files use."""
        weights = super().state_dict(*arguments, **options)
        return {_NAMES_IN_FILES.get(name, name): value for name, value in weights.items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], *rest: Any, **options: Any) -> Any:
        """Load weights whose keys are those of `state_dict`."""
        names = {key: name for name, key in _NAMES_IN_FILES.items()}
        renamed = {names.get(key, key): value for key, value in state_dict.items()}
        return super().load_state_dict(renamed, *rest, **options)
