"""The environment for TRL's GRPO trainers, in which a language model acts by calling a tool."""

from collections.abc import Mapping
from typing import Any

from gscan_env.chat.prompt import prompt_for, text_of
from gscan_env.chat.replies import read_reply
from gscan_env.env import GscanEnv
from gscan_env.utils.errors import GscanError, brief, whole_number
from gscan_env.utils.rng import hash64

_USE_THE_TOOL = 'Carry the actions out with the tool act, and end with "done".'
_EPISODE_IS_OVER = "The episode is over."


class ChatEnvironment:
    """A class for TRL's `environment_factory`. The model calls the tool `act`, and sees the scene.

    GRPO compares a group of rollouts on one scene. TRL tells an environment nothing about its
    group except the dataset's row, so the row chooses the scene. It has either a `seed`, which
    draws one, or the `index` of an example. The environment writes the prompt.

    TRL offers every public method other than `reset` and `get_reward` to the model as a tool.

    Args:
        seed: with another one, the same rows draw other scenes.
        arguments: those of `gSCAN-v0`, such as `split`, `filter` and `reward`.

    Example:
        >>> trainer = GRPOTrainer(
        ...     model,
        ...     train_dataset=Dataset.from_dict({"seed": range(10_000)}),
        ...     environment_factory=partial(ChatEnvironment, reward="command"),
        ... )
    """

    def __init__(self, seed: int = 0, **arguments: Any) -> None:
        self._seed = whole_number("seed", seed, 0)
        self._env = GscanEnv(**arguments, observation="text")
        self._prompt = prompt_for(
            self._env.examples, turns="many", template="{rules}\n\n{observation}"
        )
        self._total_reward = 0.0
        self._over = True

    def reset(self, index: int | None = None, seed: int | None = None, **row: Any) -> str:
        """Start the episode that a row of the trainer's dataset chooses.

        Args:
            index: the position of an example in the split.
            seed: draws a scene, if there is no index.
            row: the row's other columns.

        Returns:
            The text that TRL adds to the row's prompt, if it has one.
        """
        own_prompt = _prompt_of(row)
        if "Actions:" in own_prompt:
            raise GscanError(
                'the prompt of this row asks for an "Actions:" line, but here only the tool earns '
                'a reward. Leave it out with dataset.remove_columns("prompt"), and the '
                "environment writes its own"
            )

        if index is not None:
            self._check_source(row)
            observation, _ = self._env.reset(options={"index": index})
        elif seed is not None:
            row_seed = whole_number("a row's seed", seed, 0)
            # A seed for Gymnasium has at most 63 bits.
            observation, _ = self._env.reset(seed=hash64(self._seed, row_seed) >> 1)
        else:
            raise GscanError(
                "a row needs a seed or an index, since nothing else tells the environment which "
                "rollouts form a group and must share a scene. Give the trainer "
                'train_dataset=Dataset.from_dict({"seed": range(10_000)})'
            )
        self._total_reward = 0.0
        self._over = False

        # A row that was exported with an own template shows its scene already.
        scene = self._prompt.next(observation)["content"]
        if scene in own_prompt:
            return f"\n{_USE_THE_TOOL}"
        separator = "\n\n" if own_prompt else ""
        return f"{separator}{self._prompt.first(observation)['content']}\n{_USE_THE_TOOL}"

    def _check_source(self, row: Mapping[str, Any]) -> None:
        """Raise if a row says that its index counts in other examples than the environment's."""
        examples = self._env.examples
        fingerprint = examples.dataset.fingerprint if examples.dataset else None
        other_data = row.get("fingerprint", fingerprint) != fingerprint
        # An exported index is a position in the whole split.
        is_whole = len(examples) == len(examples.whole)
        other_split = "split" in row and not (row["split"] == examples.name and is_whole)
        if other_data or other_split:
            raise GscanError(
                "this row is from other data; give the environment that split, unfiltered"
            )

    # TRL makes the tool's description from this docstring, so it is written for the model.
    def act(self, actions: str) -> str:
        """Take some actions, and see the scene again.

        Args:
            actions: The next actions, separated by commas, as in "turn left, walk".
        """
        if not isinstance(actions, str):
            # TRL shows an error to the model, which may then call the tool again.
            raise GscanError(f'actions is one text, such as "walk, push", not {brief(actions)}')

        reading = read_reply(actions, keep_done=True)
        if isinstance(reading, str):
            self._over = True  # as in scoring, an unreadable list ends the episode
        if self._over:
            return _EPISODE_IS_OVER

        for action in reading:
            observation, reward, terminated, truncated, _ = self._env.step(action)
            self._total_reward += reward
            if terminated or truncated:
                self._over = True
                return _EPISODE_IS_OVER
        return self._prompt.next(observation)["content"]

    def get_reward(self) -> float:
        """Return the sum of the episode's rewards so far."""
        return self._total_reward


def _prompt_of(row: Mapping[str, Any]) -> str:
    """Return the text of a row's own prompt, which is a text or a list of messages."""
    prompt = row.get("prompt") or ""
    return prompt if isinstance(prompt, str) else text_of(prompt)
