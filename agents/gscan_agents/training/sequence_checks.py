"""The checks that `gscan check` makes of a `SequenceModel`'s network."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from gscan_agents.api.decoding import select_rows
from gscan_agents.api.loader import training_tensors
from gscan_agents.api.sequence import SequenceModel, checked_logits, inputs_of
from gscan_agents.lookup.sequence_agent import SequenceAdapter
from gscan_env import Examples
from gscan_env.core.actions import DONE
from gscan_env.utils.validation import parameters_of

NOT_SAVED = (
    "some state is not saved: a new model with the same state_dict answers differently. Keep "
    "layers in attributes or an nn.ModuleList, not a plain list, and other tensors in nn.Parameter "
    "or register_buffer"
)

Inputs = list[Any]
"""The arguments of `forward`: the grid, the command, the previous actions and any support."""


def _close(one: Tensor, other: Tensor) -> bool:
    return torch.allclose(one.double(), other.double(), rtol=1e-3, atol=1e-4, equal_nan=True)


def _middle_step(previous: Tensor) -> int:
    return max(previous.shape[1] // 2, 1)


@torch.no_grad()
def network_problems(model: SequenceAdapter, twin: SequenceModel, few: Examples) -> Iterator[str]:
    """Yield a sentence on each mistake. `twin` is a new network with the same `state_dict`."""
    network = model.network.eval()
    inputs = inputs_of(
        training_tensors(few, closed_loop=network.closed_loop, support=model.support)
    )
    logits = checked_logits(network, *inputs)  # [example, step, 7]

    # After any of these three, the other checks would only mislead.
    if not torch.isfinite(logits).all():
        yield "forward returns logits that are not finite. Look for a fully masked softmax"
        return
    if not _close(logits, network(*inputs)):
        yield (
            "forward gives two answers to one input in eval mode. Use nn.Dropout or pass "
            "training=self.training, and keep no state between calls"
        )
        return
    if later := _what_it_sees_too_early(network, inputs, logits):
        yield (
            f"the decoder sees later {later}, so it will read its answer off them in training "
            "and fail in a rollout. Make it causal: a one-way recurrent layer, or a causal mask"
        )
        return

    last_row = select_rows(inputs, torch.tensor([-1]))
    if not _close(logits[-1:], checked_logits(network, *last_row)):
        yield "a row's logits depend on the other rows of its batch. Look for a missing batch_first"
    if (logits >= 0).all() and _close(logits.sum(2), torch.ones(logits.shape[:2])):
        yield "forward returns probabilities. Return the logits, from before the softmax"
    if not _close(logits, twin.eval()(*inputs)):
        yield NOT_SAVED
    if problem := _decoding_problem(network, inputs, logits):
        yield problem


def _what_it_sees_too_early(network: SequenceModel, inputs: Inputs, logits: Tensor) -> str | None:
    """Change or cut the second half of each episode, and see whether the first half's logits do."""
    grid, command, previous, *support = inputs
    middle = _middle_step(previous)

    def first_half_changes(grids: Tensor, actions: Tensor) -> bool:
        changed = network(grids, command, actions, *support)
        return not _close(logits[:, :middle], changed[:, :middle])

    first_grids = grid
    if network.closed_loop:  # the grid is [example, step, ...]
        first_grids = grid[:, :middle]
        if first_half_changes(torch.cat([first_grids, 1 - grid[:, middle:]], 1), previous):
            return "grids"
    first_actions = previous[:, :middle]
    other_actions = torch.cat([first_actions, (previous[:, middle:] + 1) % DONE], 1)
    if first_half_changes(grid, other_actions) or first_half_changes(first_grids, first_actions):
        return "actions"
    return None


def _decoding_problem(network: SequenceModel, inputs: Inputs, logits: Tensor) -> str | None:
    """Check stepwise decoding, as the greedy policy and then the beam search use it."""
    if network.closed_loop and "grid" not in parameters_of(network.decode_step):
        return "a closed-loop model's decode_step must take (state, action, grid)"
    rows = torch.arange(len(logits))
    problem = _disagreement(network, inputs, logits, kept=rows % 2 == 0)
    if problem or network.closed_loop:
        return problem
    try:
        # A beam search reorders rows, and repeats them.
        problem = _disagreement(network, inputs, logits, kept=rows.flip(0).repeat(2))
    except (RuntimeError, IndexError) as error:
        problem = str(error)
    return f"for --beam, select_rows must take indices too: {problem}" if problem else None


def _disagreement(
    network: SequenceModel, inputs: Inputs, logits: Tensor, kept: Tensor
) -> str | None:
    """Decode step by step, with only the `kept` rows from halfway on, and compare with `logits`."""
    grid, command, previous, *support = inputs
    first_grid = grid[:, 0] if network.closed_loop else grid
    state = network.start_decoding(first_grid, command, *support)
    for step in range(previous.shape[1]):
        if step == _middle_step(previous):
            state = network.select_rows(state, kept)
            grid, logits, previous = grid[kept], logits[kept], previous[kept]
        if network.closed_loop:
            stepwise, state = network.decode_step(state, previous[:, step], grid[:, step])
        else:
            stepwise, state = network.decode_step(state, previous[:, step])
        if stepwise.shape != logits[:, step].shape or not _close(stepwise, logits[:, step]):
            return f"decode_step disagrees with forward at step {step}. Give both the same logits"
    return None
