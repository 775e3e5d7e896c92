"""The baseline network, and its policy."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents import Model
from gscan_agents.layers import PADDING, CommandEncoder, GridEncoder, teacher_forcing, until_stop
from gscan_agents.zoo.seq2seq import fused, routing
from gscan_agents.zoo.seq2seq.captions import CaptionEncoder
from gscan_agents.zoo.seq2seq.config import Seq2SeqConfig
from gscan_agents.zoo.seq2seq.decoder import Context, Decoder, Memory
from gscan_agents.zoo.seq2seq.modular import ModularLayer, WordModularLayer
from gscan_agents.zoo.seq2seq.report import routing_sections
from gscan_env import Dataset, GscanError, Insight, Planner, Result, Section, Task
from gscan_env.toolkit import AGENT_CHANNEL, PAD, Observation, Ragged, decode_grids

_CELLS_AT_ONCE = 256 * 36
"""When decoding. The keys of more than this do not stay in a processor's cache."""
_TUNED_GRID_SIZE = 6


class Seq2Seq(Model):
    def __init__(self, config: Seq2SeqConfig, task: Task) -> None:
        super().__init__()
        if config.captions and task.world.has_boxes:
            raise GscanError(
                "the captions of seq2seq have no phrases for boxes; leave captions out"
            )
        self.config = c = config
        self.vocabulary = task.vocabulary
        layer = nn.GRU if c.experts else nn.LSTM
        self.command = CommandEncoder(len(task.vocabulary), c.embedding, c.hidden, c.dropout, layer)
        modular = WordModularLayer if c.routing == "words" else ModularLayer
        self.modular = (
            modular(c.embedding, c.hidden, c.experts, c.temperature) if c.experts else None
        )
        self.world = (
            CaptionEncoder(task, c.captions)
            if c.captions
            else GridEncoder(task.grid_shape, c.channels, c.grid_dropout)
        )
        self.to_first_state = nn.Linear(c.hidden, c.hidden)
        self.decoder = Decoder(c.hidden, self.world.features, c.dropout)
        if c.strong_start:
            for attention in (self.decoder.command_attention, self.decoder.world_attention):
                nn.init.normal_(attention.energy.weight, 0, 2.5 / math.sqrt(c.hidden))
            if isinstance(self.world, GridEncoder):
                self.world.emphasize()
                self._start_on_objects(self.world, task.grid_size)

    @torch.no_grad()
    def _start_on_objects(self, world: GridEncoder, grid_size: int) -> None:
        """Raise the first attention scores of the objects' cells, the more so the emptier the grid.

        On a 12x12 grid, attention otherwise settles on the agent or on empty cells, and training
        does not find the target.
        """
        if grid_size <= _TUNED_GRID_SIZE:
            return
        attention, channels = self.decoder.world_attention, self.config.channels
        lean = 0.6 * math.log(grid_size / _TUNED_GRID_SIZE) / channels
        # The first features are the 1x1 convolution's, which then are large at objects alone.
        world.convolutions[0].get_parameter("weight")[:, AGENT_CHANNEL:] = 0
        attention.key.weight[:, :channels] += lean * attention.energy.weight.sign().T

    def _world_memory(self, grids: np.ndarray, plain: bool) -> Memory:
        each = torch.arange(len(grids), device=self.device)
        project = self.decoder.world_attention.key
        if isinstance(self.world, CaptionEncoder):
            return Memory(*self.world.keys(grids, project), each)
        if self.config.blind:
            # Keys have no bias, so a zeroed grid makes them all zero, and one stands for all.
            keys = torch.zeros(len(grids), 1, self.config.hidden, device=self.device)
        else:
            keys = project(self.world(grids, plain))
        return Memory(keys, torch.full_like(each, keys.shape[1]), each)

    def encode(
        self, commands: np.ndarray, grids: np.ndarray, plain: bool = False
    ) -> tuple[Context, Tensor | float]:
        """What the decoder needs, and the imbalance of the experts."""
        encoded = self.command(commands)
        encoded, imbalance = self.modular(encoded) if self.modular else (encoded, 0.0)
        keys = self.decoder.command_attention.key(encoded.states)
        first_state = torch.tanh(self.to_first_state(encoded.summary))[encoded.which]
        words = Memory(keys, encoded.lengths, encoded.which)
        return Context(first_state, words, self._world_memory(grids, plain)), imbalance

    def loss(
        self,
        commands: np.ndarray,
        grids: np.ndarray,
        answers: Ragged,
        plain: bool = False,
        cells: Any = None,
    ) -> Tensor:
        """The mean cross-entropy of a symbol. `plain` takes the path that a GPU takes.

        `cells` are the targets' for the auxiliary loss, whose logits are the summed attention.
        """
        context, imbalance = self.encode(commands, grids, plain)
        inputs, targets = teacher_forcing(answers)
        if not plain and cells is None and fused.applies(context):
            loss = fused.loss(self.decoder, context, inputs, targets)
        else:
            steps = self.decoder.read(context, self.tensor(inputs))
            entropy = nn.functional.cross_entropy
            loss = entropy(steps.logits.mT, self.tensor(targets), ignore_index=PADDING)
            if cells is not None:
                found = entropy(steps.world_weights.sum(1), self.tensor(cells))
                loss = loss + self.config.auxiliary * found
        return loss + self.config.load_balancing * imbalance

    @torch.no_grad()
    def decode(
        self,
        commands: np.ndarray,
        grids: np.ndarray,
        max_steps: int,
        plain: bool = False,
        beam: int = 1,
    ) -> Ragged:
        context, _ = self.encode(commands, grids, plain)
        if not plain and beam == 1 and fused.applies(context):
            return until_stop(fused.greedy(self.decoder, context, max_steps))
        return self.decoder.write(context, max_steps, beam)

    def policy(self, task: Task) -> "Seq2SeqPolicy":
        return self.beam_policy(task, 1)

    def beam_policy(self, task: Task, width: int) -> "Seq2SeqPolicy":
        return Seq2SeqPolicy(self, task.max_steps, width)


class Seq2SeqPolicy(Planner):
    def __init__(self, model: Seq2Seq, max_steps: int, beam: int) -> None:
        self._model, self._decode = model, partial(model.decode, max_steps=max_steps, beam=beam)

    def plan(self, observation: Observation) -> Ragged:
        commands, grids = observation["command"], observation["grid"]
        on_cpu = self._model.device.type == "cpu"
        size = max(_CELLS_AT_ONCE // grids.shape[1] ** 2, 1) if on_cpu else len(grids)
        parts = [slice(first, first + size) for first in range(0, len(grids), size)]
        return Ragged.concatenate([self._decode(commands[part], grids[part]) for part in parts])

    @torch.no_grad()
    def analyze(self, data: Dataset) -> dict[str, Any]:
        model, commands = self._model, data.table.commands
        if model.modular is None:
            return {}
        tokens = commands.tokens_in(model.vocabulary)
        encoded = model.command(tokens)
        chosen = model.modular.choices(encoded)[encoded.which, 1:-1].cpu().numpy() > 0
        tokens = tokens[:, : chosen.shape[1]]
        said = tokens != PAD
        used = (frozenset(np.flatnonzero(r).tolist()) for r in (chosen & said[..., None]).any(1))
        found = routing.analyze(dict(zip(commands.outlines, used, strict=True)), chosen.shape[2])
        return {"routing": found | routing.information(tokens[said], chosen[said])}

    def report_sections(self, result: Result) -> list[Section]:
        return routing_sections(result.analysis["routing"]) if self._model.modular else []

    @torch.no_grad()
    def inspect(self, observation: Observation) -> Insight:
        model, grids = self._model, observation["grid"][:1]
        commands = observation["command"][:1]
        inputs = model.tensor(teacher_forcing(self._decode(commands, grids))[0])
        steps = model.decoder.read(model.encode(commands, grids)[0], inputs)
        words = steps.command_weights[0, :, 1:-1].cpu().numpy()
        world = steps.world_weights[0].cpu().numpy()
        if isinstance(model.world, CaptionEncoder):
            (cells,), ((row, column, _),) = decode_grids(grids)
            world = world @ np.eye(cells.size)[[row * len(cells) + column, *np.flatnonzero(cells)]]
        elif model.config.blind:
            return Insight(word_attention=words)
        return Insight(world.reshape(-1, *grids.shape[1:3]), words)
