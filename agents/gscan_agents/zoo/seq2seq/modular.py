"""The modular layer of Locatelli (2020, chapter 7), which follows the command encoder's GRU.

The layer has several experts, each one linear layer with a tanh, and a controller that reads the
command and picks among them. Picking is not differentiable. So training samples a hard choice, and
takes its gradient from a soft one: the straight-through Gumbel-softmax (Jang et al. 2017).
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from gscan_agents.layers import Bidirectional, EncodedCommands, length_mask

_CONTROLLER_SIZE = 32

# The initial weights of the controller's last layer, when it routes words.
_STRONG_WEIGHT_STD = 4
_STRONG_BIAS = -8


class ModularLayer(nn.Module, ABC):
    """The experts and their controller. A subclass says how the controller picks.

    `forward` takes encoded commands. It returns them with the picked experts' outputs in place of
    the states and the summary, and a load-balancing loss, which is 0 when the experts are used
    evenly.
    """

    def __init__(self, embedding: int, hidden: int, experts: int, temperature: float) -> None:
        super().__init__()
        self.controller = Bidirectional(embedding, _CONTROLLER_SIZE)
        self.to_logits = nn.Linear(2 * _CONTROLLER_SIZE, experts)
        self.experts = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(experts))
        self.temperature = temperature

    @abstractmethod
    def choices(self, commands: EncodedCommands) -> Tensor:
        """Return `[command, position, expert]`: 1 where an expert is picked, and else 0."""

    def _expert_outputs(self, commands: EncodedCommands, expert_axis: int) -> Tensor:
        """Apply every expert to every state, and to the summary as one more position.

        Returns:
            `[command, position + 1, hidden]` for each expert, stacked along `expert_axis`.
        """
        inputs = torch.cat([commands.states, commands.summary[:, None]], 1)
        return torch.stack([expert(inputs) for expert in self.experts], expert_axis).tanh()


def _with_outputs(commands: EncodedCommands, outputs: Tensor) -> EncodedCommands:
    """Split `[command, position + 1, hidden]` into the states and the summary again."""
    return commands._replace(states=outputs[:, :-1], summary=outputs[:, -1])


class WordRouting(ModularLayer):
    """The thesis's layer: the controller picks one expert for each word."""

    def __init__(self, embedding: int, hidden: int, experts: int, temperature: float) -> None:
        super().__init__(embedding, hidden, experts, temperature)
        # With torch's small initial weights every word looks alike to the controller. The noise
        # then decides, and whichever expert is ahead takes all words.
        nn.init.normal_(self.to_logits.weight, 0, _STRONG_WEIGHT_STD)
        # Far below 0, log(sigmoid(x)) is nearly x, so the sigmoid does not flatten the logits.
        nn.init.constant_(self.to_logits.bias, _STRONG_BIAS)

    def logits(self, commands: EncodedCommands) -> Tensor:
        """Return `[command, position, expert]`: the log of the controller's sigmoid outputs."""
        states, _ = self.controller(commands.embedded, commands.lengths)
        both_directions = torch.cat(states.unbind(0), 2)
        return nn.functional.logsigmoid(self.to_logits(both_directions))

    def select(self, logits: Tensor) -> Tensor:
        """Return a one-hot choice for each word: a sample in training, and else the likeliest."""
        if self.training:
            return nn.functional.gumbel_softmax(logits, self.temperature, hard=True)
        return nn.functional.one_hot(logits.argmax(-1), len(self.experts)).float()

    def choices(self, commands: EncodedCommands) -> Tensor:
        """Return `[command, position, expert]`: 1 where an expert is picked, and else 0."""
        return self.select(self.logits(commands))

    def forward(self, commands: EncodedCommands) -> tuple[EncodedCommands, Tensor]:
        """Send each word's state through its expert."""
        logits = self.logits(commands)
        picked = self.select(logits)  # [command, position, expert]

        # The summary goes to the expert of the last position.
        picked_last = picked[torch.arange(len(picked)), commands.lengths - 1]
        picked = torch.cat([picked, picked_last[:, None]], 1)

        outputs = self._expert_outputs(commands, expert_axis=2)
        outputs = (picked[..., None] * outputs).sum(2)  # [command, position + 1, hidden]

        # An expert's load is its mean probability over the words. Even use makes it 1 / experts.
        mask = length_mask(commands.lengths, logits.shape[1])[..., None]
        load = (logits.softmax(2) * mask).sum((0, 1)) / mask.sum()  # [expert]
        imbalance = (len(self.experts) * load - 1).square().mean()
        return _with_outputs(commands, outputs), imbalance


class CommandRouting(ModularLayer):
    """Our variant: the controller switches each expert on or off for the whole command."""

    def logits(self, commands: EncodedCommands) -> Tensor:
        """Return `[command, expert]`: the log odds that each expert is on."""
        _, final_states = self.controller(commands.embedded, commands.lengths)
        both_directions = torch.cat(final_states.unbind(0), 1)
        return self.to_logits(both_directions)

    def select(self, logits: Tensor) -> Tensor:
        """Return `[command, expert]`: 1 for on and 0 for off. In training, this is a sample."""
        if self.training:
            # A Gumbel-softmax over on and off is a sigmoid with logistic noise.
            logits = logits + torch.rand_like(logits).logit(eps=1e-6)

        # The likeliest expert is always on, so that no command goes unread.
        is_likeliest = logits == logits.amax(1, keepdim=True)
        hard = ((logits > 0) | is_likeliest).float()

        # Straight through: the value is the hard choice's, and the gradient the soft one's.
        soft = torch.sigmoid(logits / self.temperature)
        return hard + (soft - soft.detach())

    def choices(self, commands: EncodedCommands) -> Tensor:
        """Return `[command, position, expert]`, which is the same at every position."""
        picked = self.select(self.logits(commands))
        return picked[:, None].expand(-1, commands.states.shape[1], -1)

    def forward(self, commands: EncodedCommands) -> tuple[EncodedCommands, Tensor]:
        """Add up the outputs of the experts that are on."""
        logits = self.logits(commands)
        picked = self.select(logits)  # [command, expert]

        # With a mean in place of this sum, the controller would average its own noise away by
        # switching every expert on for every command.
        outputs = self._expert_outputs(commands, expert_axis=1)
        outputs = torch.einsum("ce,ceph->cph", picked, outputs)  # [command, position + 1, hidden]

        # Each expert should be on for half of the rows. Merely equal loads would allow all on.
        load = logits.sigmoid()[commands.which].mean(0)  # [expert]
        imbalance = (2 * load - 1).square().mean()
        return _with_outputs(commands, outputs), imbalance
