"""Support sets: solved examples that are shown with a question, as in few-shot prompting."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np

from gscan_env.core.grids import decode_boxes, decode_grids
from gscan_env.core.scenes import Scenes
from gscan_env.data import demonstrations, leaks
from gscan_env.data.answers import MOST_REFERENCES, NO_REFERENCE
from gscan_env.data.example_arrays import ExampleArrays
from gscan_env.data.storage import object_hashes
from gscan_env.language.vocabulary import PAD, Vocabulary
from gscan_env.utils.arrays import combine_hashes
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.rng import Stream

Pool = TypeVar("Pool", bound=ExampleArrays)
"""In practice this is `Examples`, whose own file imports this one."""

_RULE = "rarest words first, without near-copies"
_CACHED_COMMANDS = 1024


def _scene_hashes(cells: np.ndarray, boxes: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return combine_hashes(object_hashes(cells, boxes), *poses.T)


class Support(Generic[Pool]):
    """Draws solved examples for each question, going by the question's first observation.

    Examples that share the question's rarest word come first. Among those, the ones that share its
    next rarest word come first, and so on. Ties are broken by the seed and the question, so a
    question has the same support in any batch.

    The question itself is never drawn. Nor is a near-copy of it, which has the same command,
    actions and target cell, and so would give the answer away.

    Args:
        pool: the examples to draw from, usually `data["train"]`.
        count: how many to draw for each question.
        seed: breaks the ties.
        vocabulary: that of the questions' token ids, if it is not the pool's.

    Example:
        >>> data = gscan_env.load()
        >>> questions = data["A"][:2]
        >>> len(Support(data["train"], 4)(questions.tokens, questions.grids))
        8
    """

    def __init__(
        self, pool: Pool, count: int, seed: int = 0, vocabulary: Vocabulary | None = None
    ) -> None:
        self.pool = pool
        self.count = whole_number("the support", count, 0)
        self.seed = seed
        self._vocabulary = vocabulary or pool.vocabulary
        token_ids = self._vocabulary.ids

        # Examples with the same command rank equally, so they are handled as one group.
        command_ids, self._group_of, sizes = np.unique(
            pool.command_ids, return_inverse=True, return_counts=True
        )
        self._members = np.split(np.argsort(self._group_of, kind="stable"), sizes.cumsum()[:-1])
        self._group_words = [
            pool.commands.grammar.observed(pool.commands[i], token_ids) for i in command_ids
        ]
        self._command_ids = dict(zip(self._group_words, command_ids.tolist(), strict=True))

        self._has_word = np.zeros((len(self._vocabulary), len(sizes)), bool)  # [token, group]
        for group, words in enumerate(self._group_words):
            self._has_word[[token_ids[word] for word in words if word in token_ids], group] = True
        self._word_counts = self._has_word @ sizes  # [token]

        self._scene_hashes = _scene_hashes(pool.cells, pool.boxes, pool.poses)
        self._near_copy_keys = pool.near_copy_keys()
        self._scores = lru_cache(_CACHED_COMMANDS)(self._group_scores)

    @property
    def record(self) -> dict[str, Any]:
        """How the examples are drawn, as a result stores it."""
        if self.count == 0:
            return {}
        return {"examples": self.count, "rule": _RULE, "seed": self.seed, "from": self.pool.digest}

    def __call__(self, tokens: np.ndarray, grids: np.ndarray) -> Pool:
        """Return `count` examples for the first question, then for the second, and so on.

        Args:
            tokens: `[question, word]`, the `command` observations.
            grids: `[question, row, column, channel]`, the first `grid` observations.
        """
        world = self.pool.world
        cells, poses = decode_grids(grids, world)
        boxes = decode_boxes(grids, world, world.channels)
        scenes = _scene_hashes(cells, boxes, poses).tolist()
        answers = self._answer_keys(tokens, cells, boxes, poses)

        positions: list[int] = []
        for question, row in enumerate(tokens.tolist()):
            candidates = self._candidates(tuple(row), scenes[question], answers.get(question))
            positions += [next(candidates) for _ in range(self.count)]
        return self.pool.take(np.array(positions, np.int64))

    def like(self, command: str, key: int) -> Pool:
        """Return `count` examples for a question of which only the command is known.

        Without the scene, near-copies cannot be recognised. `key` is any number that stands for
        the scene, and breaks the ties.
        """
        tokens = tuple(
            token for word, token in self._vocabulary.ids.items() if f" {word} " in f" {command} "
        )
        candidates = self._candidates(tokens, key, None)
        return self.pool.take(np.array([next(candidates) for _ in range(self.count)], np.int64))

    def _group_scores(self, tokens: tuple[int, ...]) -> np.ndarray:
        """Return `[group]` scores for a question. Higher scores are drawn first."""
        words = sorted(set(tokens) - {PAD}, key=lambda word: (self._word_counts[word], word))
        # The weights are 1, 1/2, 1/4 and so on, so each word outweighs all commoner ones together.
        weights = 0.5 ** np.arange(len(words))
        # Among equals, commands with fewer words come first. This weighs less than any word.
        brevity = 0.5 ** len(words) / (1 + self._has_word.sum(axis=0))
        return weights @ self._has_word[words] + brevity

    def _answer_keys(
        self, tokens: np.ndarray, cells: np.ndarray, boxes: np.ndarray, poses: np.ndarray
    ) -> dict[int, int]:
        """Return the near-copy key of each question that the pool could have a near-copy of.

        An observation does not show its answer, so the oracle works it out.
        """
        commands = self.pool.commands
        command_of = {}
        for question, row in enumerate(tokens.tolist()):
            command_id = self._command_ids.get(self._vocabulary.decode(row))
            if command_id is not None and commands.understood[command_id]:
                command_of[question] = command_id
        if not command_of:
            return {}

        questions = np.array(list(command_of))
        scenes = Scenes(
            command_ids=np.array(list(command_of.values())),
            cells=cells[questions],
            poses=poses[questions].astype(np.uint8),
            targets=np.zeros((len(questions), 2), np.uint8),
            boxes=boxes[questions],
            references=np.full((len(questions), MOST_REFERENCES), NO_REFERENCE, np.int16),
        )
        targets, fitting = commands.grammar.resolve(commands.outlines, scenes)
        answerable = np.flatnonzero(fitting)
        scenes = scenes._replace(targets=targets).take(answerable)

        actions = demonstrations.demonstrate(commands, scenes)
        keys = leaks.near_copy_keys(commands.digests[scenes.command_ids], actions, scenes.targets)
        return dict(zip(questions[answerable].tolist(), keys.tolist(), strict=True))

    def _candidates(self, tokens: tuple[int, ...], scene: int, answer: int | None) -> Iterator[int]:
        """Yield the pool's positions from best to worst, without repeats and near-copies."""
        scores = self._scores(tokens)
        words = self._vocabulary.decode(tokens)
        stream = Stream(self.seed, "support", words, scene)

        score = np.inf
        while (scores < score).any():
            score = scores[scores < score].max()
            groups = np.flatnonzero(scores == score)
            tied = np.concatenate([self._members[group] for group in groups])
            for position in tied[stream.permutation(len(tied))]:
                same_command = self._group_words[self._group_of[position]] == words
                is_repeat = same_command and int(self._scene_hashes[position]) == scene
                is_near_copy = int(self._near_copy_keys[position]) == answer
                if not is_repeat and not is_near_copy:
                    yield position
        raise GscanError(f"there are too few examples for a support of {self.count}; lower it")
