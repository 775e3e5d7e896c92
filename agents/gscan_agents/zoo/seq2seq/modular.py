"""The modular layer of Locatelli (2020, chapter 7), which follows the command encoder's GRU."""

import torch
from torch import Tensor, nn

from gscan_agents.layers import Bidirectional, EncodedCommands, length_mask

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

    def choices(self, commands: EncodedCommands) -> Tensor:
        """`[command, position, expert]`: ones and zeros."""
        return self.select(self.logits(commands))[:, None].expand(-1, commands.states.shape[1], -1)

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


class WordModularLayer(ModularLayer):
    """The controller draws one expert for each word, from its two states at that word."""

    def __init__(self, embedding: int, hidden: int, experts: int, temperature: float) -> None:
        super().__init__(embedding, hidden, experts, temperature)
        # From torch's small weights every word looks alike to the controller, the noise decides,
        # and whichever expert is ahead takes all. Far below 0, the sigmoid does not flatten logits.
        nn.init.normal_(self.to_logits.weight, 0, 4)
        nn.init.constant_(self.to_logits.bias, -8)

    def logits(self, commands: EncodedCommands) -> Tensor:
        states = self.controller(commands.embedded, commands.lengths)[0]
        return nn.functional.logsigmoid(self.to_logits(torch.cat([*states], 2)))

    def select(self, logits: Tensor) -> Tensor:
        if self.training:
            return nn.functional.gumbel_softmax(logits, self.temperature, hard=True)
        return nn.functional.one_hot(logits.argmax(-1), logits.shape[-1]).float()

    def choices(self, commands: EncodedCommands) -> Tensor:
        return self.select(self.logits(commands))

    def forward(self, commands: EncodedCommands) -> tuple[EncodedCommands, Tensor]:
        """The final state goes to the expert of the last position."""
        logits, rows = self.logits(commands), torch.arange(len(commands.lengths))
        chosen = self.select(logits)
        chosen = torch.cat([chosen, chosen[rows, commands.lengths - 1][:, None]], 1)
        inputs = torch.cat([commands.states, commands.summary[:, None]], 1)
        outputs = torch.stack([expert(inputs) for expert in self.experts], 2).tanh()
        mixed = (chosen[..., None] * outputs).sum(2)
        real = length_mask(commands.lengths, logits.shape[1])[..., None]
        load = (logits.softmax(2) * real).sum((0, 1)) / real.sum()
        imbalance = (len(self.experts) * load - 1).square().mean()
        return commands._replace(states=mixed[:, :-1], summary=mixed[:, -1]), imbalance
