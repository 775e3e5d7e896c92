"""Teaching a trained inducer new adverbs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gscan_agents import open_run
from gscan_agents.zoo.inducer.induction import induce
from gscan_agents.zoo.inducer.rules import Rules
from gscan_env import Dataset, Example, GscanError, Task


def teach(agent: str | Path | Rules, demonstrations: Sequence[Example]) -> Rules:
    """Extend an inducer's rules by the new adverbs in some demonstrations.

    Args:
        agent: `"inducer"` for the shipped model, the folder of an inducer's run, or the result of
            an earlier call. It is not changed.
        demonstrations: Examples that have their `actions`. One or two are often enough.

    Returns:
        The extended rules. Act on them with `rules.policy(task)`.

    Raises:
        GscanError: If the best rules reproduce less than half of the demonstrations.

    Example:
        >>> from gscan_env import Example
        >>> circle = [("circle", "red", 1, 1, 0)]
        >>> actions = "turn right,stay,walk"
        >>> shown = Example("walk to a circle warily", (0, 0), circle, actions=actions)
        >>> print(teach("inducer", [shown]).adverbs["warily"])
        move -> stay move
    """
    rules = _rules_of(agent)
    if any(example.actions is None for example in demonstrations):
        raise GscanError("every demonstration needs its actions")
    with_targets = [_with_any_target(example) for example in demonstrations]
    examples = Dataset.from_examples({"train": with_targets})["train"]
    return induce(Task.of(examples), examples.tokens, examples.grids, examples.actions, rules)


def _rules_of(agent: str | Path | Rules) -> Rules:
    if isinstance(agent, Rules):
        return agent
    rules = getattr(open_run(agent).best_model(), "rules", None)
    if not isinstance(rules, Rules):
        raise GscanError(f"{agent} holds no rules; give 'inducer', or a run of gscan train inducer")
    return rules


def _with_any_target(example: Example) -> Example:
    """Make the first object the target. A dataset needs one, though the inducer never reads it."""
    if not example.objects:
        return replace(example, target=None)
    first = example.objects[0]
    return replace(example, target=(first.row, first.column))  # type: ignore[arg-type]
