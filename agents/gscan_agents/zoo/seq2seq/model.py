"""The baseline network (Ruis et al. 2020), and its policy.

A bidirectional LSTM encodes the command, and convolutions encode the first grid. A decoder attends
to both and writes all the actions. It never sees what its actions do.

Locatelli's (2020) variants each change one part. The modular GRU replaces the command encoder. The
blind model zeroes the encoded grid, and a caption can take the grid's place.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gscan_agents import Model
from gscan_agents.layers import PADDING, CommandEncoder, GridEncoder, teacher_forcing, until_stop
from gscan_agents.zoo.seq2seq import fused, routing
from gscan_agents.zoo.seq2seq.captions import CaptionEncoder, attention_by_cell
from gscan_agents.zoo.seq2seq.config import Seq2SeqConfig
from gscan_agents.zoo.seq2seq.decoder import Decoder, Encoding, Memory
from gscan_agents.zoo.seq2seq.modular import CommandRouting, ModularLayer, WordRouting
from gscan_agents.zoo.seq2seq.report import routing_sections
from gscan_env import Dataset, GscanError, Insight, Planner, Result, Section, Task
from gscan_env.toolkit import PAD, Observation, Ragged

_STANDARD_GRID_SIZE = 6

# Under `strong_start`: the initial length of an attention's energy vector, and how strongly
# attention starts on the objects of a larger grid.
_ENERGY_NORM = 2.5
_OBJECT_PREFERENCE = 0.6

_CELLS_AT_ONCE = 256 * _STANDARD_GRID_SIZE**2
"""A CPU decodes this many cells at a time. The keys of more do not stay in its cache."""

_WORDS = slice(1, -1)
"""The positions of an encoded command between its start and end tokens."""


class Seq2Seq(Model):
    """The baseline, or the variant of it that the config describes.

    On a CPU, its methods take faster paths that give the same numbers. With `reference=True` they
    use torch's own layers throughout, as they always do on a GPU.
    """

    def __init__(self, config: Seq2SeqConfig, task: Task) -> None:
        super().__init__()
        if config.captions and task.world.has_boxes:
            raise GscanError(
                "the captions of seq2seq have no phrases for boxes; leave captions out"
            )
        self.config = config
        self.vocabulary = task.vocabulary
        self.task_world = task.world

        recurrent_layer = nn.GRU if config.experts else nn.LSTM
        self.command = CommandEncoder(
            len(task.vocabulary), config.embedding, config.hidden, config.dropout, recurrent_layer
        )

        self.modular: ModularLayer | None = None
        if config.experts:
            layer = WordRouting if config.routing == "words" else CommandRouting
            self.modular = layer(
                config.embedding, config.hidden, config.experts, config.temperature
            )

        self.world: CaptionEncoder | GridEncoder
        if config.captions:
            self.world = CaptionEncoder(task, config.captions)
        else:
            self.world = GridEncoder(task.grid_shape, config.channels, config.grid_dropout)

        self.to_first_state = nn.Linear(config.hidden, config.hidden)
        self.decoder = Decoder(config.hidden, self.world.features, config.dropout)

        if config.strong_start:
            self._init_strong(task.grid_size)

    def encode(
        self, commands: np.ndarray, grids: np.ndarray, reference: bool = False
    ) -> tuple[Encoding, Tensor | float]:
        """Encode commands, `[batch, word]`, and grids, `[batch, row, column, channel]`.

        Returns:
            What the decoder needs, and the experts' load-balancing loss, which is 0 without any.
        """
        encoded = self.command(commands)
        imbalance: Tensor | float = 0.0
        if self.modular is not None:
            encoded, imbalance = self.modular(encoded)

        word_keys = self.decoder.command_attention.key(encoded.states)
        first_state = torch.tanh(self.to_first_state(encoded.summary))  # [command, hidden]
        encoding = Encoding(
            first_state=first_state[encoded.which],
            command=Memory(word_keys, encoded.lengths, encoded.which),
            world=self._encode_world(grids, reference),
        )
        return encoding, imbalance

    def _encode_world(self, grids: np.ndarray, reference: bool) -> Memory:
        """Return a key for each cell of the grids, or for each phrase of their captions."""
        rows = torch.arange(len(grids), device=self.device)
        to_keys = self.decoder.world_attention.key

        if isinstance(self.world, CaptionEncoder):
            keys, phrase_counts = self.world.keys(grids, to_keys)
            return Memory(keys, phrase_counts, rows)

        if self.config.blind:
            # `to_keys` has no bias, so every key of a zeroed grid is zero, and one stands for all.
            keys = torch.zeros(len(grids), 1, self.config.hidden, device=self.device)
        else:
            keys = to_keys(self.world(grids, dense=reference))  # [batch, cell, hidden]
        return Memory(keys, torch.full_like(rows, keys.shape[1]), rows)

    def loss(
        self,
        commands: np.ndarray,
        grids: np.ndarray,
        answers: Ragged,
        reference: bool = False,
        target_cells: np.ndarray | None = None,
    ) -> Tensor:
        """Return the mean cross-entropy of a symbol under teacher forcing, plus any extra losses.

        Args:
            commands, grids: As for `encode`.
            answers: Each row's true actions.
            reference: Use torch's own layers on a CPU too.
            target_cells: The number of each target's cell, `[batch]`, for the auxiliary loss.
        """
        encoding, imbalance = self.encode(commands, grids, reference)
        inputs, targets = teacher_forcing(answers)  # [batch, step]

        # The fused decoder does not return its attention, which the auxiliary loss needs.
        if not reference and target_cells is None and fused.applies(encoding):
            loss = fused.loss(self.decoder, encoding, inputs, targets)
        else:
            output = self.decoder.teacher_forced(encoding, self.tensor(inputs))
            loss = cross_entropy(output.logits.mT, self.tensor(targets), ignore_index=PADDING)
            if target_cells is not None:
                # A cell's logit for being the target is its attention, summed over the steps.
                cell_logits = output.world_weights.sum(1)  # [batch, cell]
                auxiliary_loss = cross_entropy(cell_logits, self.tensor(target_cells))
                loss = loss + self.config.auxiliary * auxiliary_loss

        return loss + self.config.load_balancing * imbalance

    @torch.no_grad()
    def decode(
        self,
        commands: np.ndarray,
        grids: np.ndarray,
        max_steps: int,
        reference: bool = False,
        beam: int = 1,
    ) -> Ragged:
        """Return each row's actions, decoded greedily or with a beam of this width."""
        encoding, _ = self.encode(commands, grids, reference)
        if not reference and beam == 1 and fused.applies(encoding):
            return until_stop(fused.greedy(self.decoder, encoding, max_steps))
        return self.decoder.generate(encoding, max_steps, beam)

    def policy(self, task: Task) -> "Seq2SeqPolicy":
        """Return the policy that decodes greedily."""
        return self.beam_policy(task, 1)

    def beam_policy(self, task: Task, width: int) -> "Seq2SeqPolicy":
        """Return the policy that decodes with a beam of this width."""
        return Seq2SeqPolicy(self, task.max_steps, width)

    @torch.no_grad()
    def _init_strong(self, grid_size: int) -> None:
        """Draw initial weights from which attention learns quickly. The paper keeps torch's."""
        energy_std = _ENERGY_NORM / math.sqrt(self.config.hidden)
        for attention in (self.decoder.command_attention, self.decoder.world_attention):
            attention.energy.weight.normal_(0, energy_std)

        if isinstance(self.world, GridEncoder):
            self.world.init_strong(self.task_world)
            if grid_size > _STANDARD_GRID_SIZE:
                self._start_attention_on_objects(self.world, grid_size)

    def _start_attention_on_objects(self, world: GridEncoder, grid_size: int) -> None:
        """Raise the first attention scores of the objects' cells, the more so the larger the grid.

        On a 12x12 grid, attention otherwise settles on the agent or on empty cells, and training
        does not find the target.
        """
        # A cell's first features come from the 1x1 convolution. Once that ignores the agent, they
        # are large only where an object is.
        channels = self.config.channels
        world.convolutions[0].get_parameter("weight")[:, self.task_world.agent_channel :] = 0

        # Let those features push the key along the energy vector, which raises the score.
        attention = self.decoder.world_attention
        push = _OBJECT_PREFERENCE * math.log(grid_size / _STANDARD_GRID_SIZE) / channels
        attention.key.weight[:, :channels] += push * attention.energy.weight.sign().T


class Seq2SeqPolicy(Planner):
    """Decodes all the actions from the first observation, and then takes them."""

    def __init__(self, model: Seq2Seq, max_steps: int, beam: int) -> None:
        self._model = model
        self._max_steps = max_steps
        self._beam = beam

    def plan(self, observation: Observation) -> Ragged:
        """Return the actions for each row."""
        commands, grids = observation["command"], observation["grid"]
        rows_at_once = len(grids)
        if self._model.device.type == "cpu":
            rows_at_once = max(_CELLS_AT_ONCE // grids.shape[1] ** 2, 1)

        plans = []
        for first in range(0, len(grids), rows_at_once):
            rows = slice(first, first + rows_at_once)
            plans.append(self._decode(commands[rows], grids[rows]))
        return Ragged.concatenate(plans)

    def _decode(self, commands: np.ndarray, grids: np.ndarray) -> Ragged:
        return self._model.decode(commands, grids, self._max_steps, beam=self._beam)

    @torch.no_grad()
    def inspect(self, observation: Observation) -> Insight:
        """Return both attentions at each step of the first row's answer."""
        model = self._model
        commands, grids = observation["command"][:1], observation["grid"][:1]

        # Decoding keeps no attention, so go over the model's own answer again.
        inputs, _ = teacher_forcing(self._decode(commands, grids))
        encoding, _ = model.encode(commands, grids)
        output = model.decoder.teacher_forced(encoding, model.tensor(inputs))
        on_words = output.command_weights[0, :, _WORDS].cpu().numpy()  # [step, word]
        on_world = output.world_weights[0].cpu().numpy()  # [step, cell or phrase]

        if isinstance(model.world, CaptionEncoder):
            on_world = attention_by_cell(on_world, grids[0], self._model.task_world)
        elif model.config.blind:
            return Insight(word_attention=on_words)
        return Insight(on_world.reshape(-1, *grids.shape[1:3]), on_words)

    @torch.no_grad()
    def analyze(self, data: Dataset) -> dict[str, Any]:
        """Return which experts a modular GRU picks for the distinct commands of a dataset."""
        model = self._model
        if model.modular is None:
            return {}

        commands = data.table.commands
        tokens = commands.tokens_in(model.vocabulary)
        encoded = model.command(tokens)
        choices = model.modular.choices(encoded)[encoded.which, _WORDS]
        picked = choices.cpu().numpy() > 0  # [command, word, expert]
        tokens = tokens[:, : picked.shape[1]]
        is_word = tokens != PAD

        # A command uses an expert if any of its words does.
        used = (picked & is_word[..., None]).any(1)  # [command, expert]
        experts_of = {
            outline: frozenset(np.flatnonzero(row).tolist())
            for outline, row in zip(commands.outlines, used, strict=True)
        }

        analysis = routing.analyze(experts_of, model.config.experts)
        analysis["information"] = routing.information(tokens[is_word], picked[is_word])
        return {"routing": analysis}

    def report_sections(self, result: Result) -> list[Section]:
        """Return the tables on a modular GRU's experts."""
        if self._model.modular is None:
            return []
        return routing_sections(result.analysis["routing"])
