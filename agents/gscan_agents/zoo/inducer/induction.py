"""The whole search: the lexicon, then the adverbs, then a check of the rules on their own data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gscan_agents.zoo.inducer.adverbs import learn_adverbs
from gscan_agents.zoo.inducer.evidence import Demonstration, replay_all
from gscan_agents.zoo.inducer.lexicon import learn_heavy_attributes, learn_senses, learn_verbs
from gscan_agents.zoo.inducer.programs import learn_habits
from gscan_agents.zoo.inducer.rules import Rules, read_commands
from gscan_env import GscanError, Task
from gscan_env.toolkit import Ragged

_LEAST_EXPLAINED_PERCENT = 50.0
"""Rules that reproduce less than this are refused, and a word that gets less is `unexplained`."""


def induce(
    task: Task,
    tokens: np.ndarray,
    grids: np.ndarray,
    answers: Ragged,
    earlier: Rules | None = None,
) -> Rules:
    """Find rules that reproduce some demonstrations.

    Args:
        task: The task, whose vocabulary turns tokens into words.
        tokens: `[example, position]`, the commands.
        grids: `[example, row, column, channel]`, the first grids.
        answers: The demonstrated actions.
        earlier: Rules to extend. They only gain programs for words that they have not seen.

    Raises:
        GscanError: If the best rules reproduce less than half of the demonstrations.
    """
    commands, command_ids = read_commands(task, tokens)
    demonstrations = replay_all(commands, command_ids, grids, answers)
    if earlier is None:
        earlier = Rules(
            senses=learn_senses(demonstrations),
            verbs=learn_verbs(demonstrations),
            doubled=learn_heavy_attributes(demonstrations),
            habits=learn_habits(demonstrations),
        )
    rules = _with_new_adverbs(earlier, demonstrations)
    words = sorted({word for command in commands for word in command})
    rules.words = sorted({*earlier.words, *words})

    is_right = rules.answer(commands, command_ids, grids).hashes() == answers.hashes()  # [example]
    rules.explained = round(100 * float(is_right.mean()), 2)
    if rules.explained < _LEAST_EXPLAINED_PERCENT:
        raise GscanError(
            "the inducer found no consistent rules: its best ones reproduce "
            f"{rules.explained:.1f}% of {len(is_right):,} demonstrations. "
            "Check that the answers belong to their commands"
        )
    rules.unexplained = []
    for word in words:
        has_word = np.array([word in command for command in commands])[command_ids]
        if 100 * is_right[has_word].mean() < _LEAST_EXPLAINED_PERCENT:
            rules.unexplained.append(word)
    return rules


def _with_new_adverbs(rules: Rules, demonstrations: Sequence[Demonstration]) -> Rules:
    """Return a copy of the rules that also has the adverbs found in the demonstrations."""
    without_known_adverb = [
        each for each in demonstrations if rules.adverbs.keys().isdisjoint(each.command)
    ]
    found = learn_adverbs(
        without_known_adverb,
        rules.habits,
        known_words={*rules.adverbs, *rules.words},
        other_meanings={*rules.senses, *rules.verbs},
    )
    adverbs, rivals = dict(rules.adverbs), dict(rules.rivals)
    for word, (best, *equally_good) in found.items():
        adverbs[word] = best
        if equally_good:
            rivals[word] = equally_good
    return replace(rules, adverbs=adverbs, rivals=rivals)
