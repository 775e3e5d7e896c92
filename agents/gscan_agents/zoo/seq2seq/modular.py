"""The modular layer of Locatelli (2020, chapter 7), which follows the command encoder's GRU."""

import torch
from torch import Tensor, nn

from gscan_agents.layers import Bidirectional, EncodedCommands

_CONTROLLER_SIZE = 32


class ModularLayer(nn.Module):
    """A controller reads the command and switches each expert on or off, independently."""

    def __init__(self, embedding: int, hidden: int, experts: int, temperature: float) -> None:
        super().__init__()
        self.controller = Bidirectional(embedding, _CONTROLLER_SIZE)
        self.to_logits = nn.Linear(2 * _CONTROLLER_SIZE, experts)
        self.experts = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(experts))
        self.temperature = temperature

    def logits(self, commands: EncodedCommands) -> Tensor:
        last = self.controller(commands.embedded, commands.lengths)[1]
        return self.to_logits(torch.cat([*last], 1))

    def select(self, logits: Tensor) -> Tensor:
        """Ones and zeros. The likeliest expert is always on, so that no command goes unread."""
        if self.training:
            # A Gumbel-softmax over on and off is a sigmoid with logistic noise.
            logits = logits + torch.rand_like(logits).logit(1e-6)
        chosen = ((logits > 0) | (logits == logits.amax(1, keepdim=True))).float()
        soft = torch.sigmoid(logits / self.temperature)
        return chosen + (soft - soft.detach())

    def forward(self, commands: EncodedCommands) -> tuple[EncodedCommands, Tensor]:
        """The sum of the chosen experts' outputs, and how far each is from half of the load.

        With a mean in place of the sum, the controller averages its own noise away by switching
        every expert on for every command. Equal loads alone would allow the same.
        """
        logits = self.logits(commands)
        chosen = self.select(logits)
        inputs = torch.cat([commands.states, commands.summary[:, None]], 1)
        outputs = torch.stack([expert(inputs) for expert in self.experts], 1).tanh()
        mixed = torch.einsum("cm,cmph->cph", chosen, outputs)
        load = logits.sigmoid()[commands.which].mean(0)
        imbalance = (2 * load - 1).square().mean()
        return commands._replace(states=mixed[:, :-1], summary=mixed[:, -1]), imbalance
