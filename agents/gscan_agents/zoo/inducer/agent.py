"""The inducer: it searches for a lexicon and for adverb programs that explain demonstrations.

It is built knowing the actions' rules and the space of programs, and no word or program.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gscan_agents import Agent, Config, Learner, Model, bounded, open_run
from gscan_agents.zoo.inducer import lexicon, programs
from gscan_agents.zoo.inducer.evidence import study
from gscan_agents.zoo.inducer.rules import RulePolicy, Rules, read_commands
from gscan_env import Dataset, Example, Examples, GscanError, Task
from gscan_env.toolkit import Ragged, Stream

_LEAST_EXPLAINED = 50.0


def induce(
    task: Task, tokens: np.ndarray, grids: np.ndarray, answers: Ragged, prior: Rules | None = None
) -> Rules:
    """Rules from (command, first grid, actions) triples. A `prior` only gains new adverbs."""
    commands, which = read_commands(task, tokens)
    cases = study(commands, which, grids, answers)
    rules = prior or Rules(
        lexicon.learn_senses(cases),
        lexicon.learn_verbs(cases),
        lexicon.learn_doubled(cases),
        programs.learn_habits(cases),
    )
    known = {*rules.adverbs, *(prior.words if prior else ())}
    cases = [case for case in cases if rules.adverbs.keys().isdisjoint(case.words)]
    found = programs.learn_adverbs(cases, rules.habits, known, {*rules.senses, *rules.verbs})
    words = sorted({word for command in commands for word in command})
    rules = replace(
        rules,
        adverbs=rules.adverbs | {word: best[0] for word, best in found.items()},
        rivals=rules.rivals | {word: best[1:] for word, best in found.items() if best[1:]},
        words=sorted({*rules.words, *words}),
    )
    right = rules.answer(commands, which, grids).hashes() == answers.hashes()
    rules.explained = round(100 * float(right.mean()), 2)
    if rules.explained < _LEAST_EXPLAINED:
        raise GscanError(
            "the inducer found no consistent rules: its best ones reproduce "
            f"{rules.explained:.1f}% of {len(right):,} demonstrations. "
            "Check that the answers belong to their commands"
        )
    uses = {word: np.array([word in command for command in commands])[which] for word in words}
    rules.unexplained = [
        word for word in words if 100 * right[uses[word]].mean() < _LEAST_EXPLAINED
    ]
    return rules


@dataclass(frozen=True)
class InducerConfig(Config):
    examples: int = bounded(5000, 1)
    """How many train examples are studied: a random sample, but see `each_word`."""
    each_word: int = bounded(5)
    """The sample starts with this many examples of each word, so that rare words are in it."""
    corrupt: float = bounded(0.0, 0, 1)
    """For experiments: the share of the sample whose answers are swapped for those of others."""

    def idle_settings(self) -> dict[str, str]:
        return dict.fromkeys(("steps", "minutes", "evaluations"), "the whole search is one step")


class Inducer(Model):
    built_in = (
        "Our design: it is given the world's rules, the senses that a word can have, and the "
        "language in which adverbs are programs. It learns which word means what."
    )

    def __init__(self, config: InducerConfig, task: Task) -> None:
        super().__init__()
        self._task, self.rules = task, Rules()

    def get_extra_state(self) -> Tensor:
        """The rules travel as the bytes of a JSON text."""
        return torch.frombuffer(
            bytearray(json.dumps(self.rules.to_json()).encode()), dtype=torch.uint8
        )

    def set_extra_state(self, state: Any) -> None:
        try:
            self.rules = Rules.from_json(json.loads(state.numpy().tobytes()))
        except (ValueError, KeyError, TypeError) as error:
            raise RuntimeError(f"the stored rules are damaged: {error!r}") from None

    def explain(self) -> str:
        return str(self.rules)

    def policy(self, task: Task) -> RulePolicy:
        return self.rules.policy(self._task)


class InducerLearner(Learner):
    """The whole search is one step."""

    def __init__(self, config: InducerConfig, model: Inducer, train: Examples) -> None:
        self._config, self._model, self._train = config, model, train
        self.optimizers = []

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.finished = True

    def _sample(self, stream: Stream) -> Examples:
        shuffled = self._train[stream.permutation(len(self._train))]
        tokens, later = shuffled.tokens, np.ones(len(shuffled), bool)
        for token in np.unique(tokens):
            later[np.flatnonzero((tokens == token).any(1))[: self._config.each_word]] = False
        return shuffled[np.sort(np.argsort(later, kind="stable")[: self._config.examples])]

    def step(self, number: int, spent: float) -> dict[str, float]:
        stream = Stream(self._config.seed, "inducer")
        sample = self._sample(stream)
        order = np.arange(len(sample))
        wrong = stream.permutation(len(sample))[: round(self._config.corrupt * len(sample))]
        order[wrong] = np.roll(wrong, 1)
        self._model.rules = induce(
            Task.of(sample), sample.tokens, sample.grids, sample.actions.take(order)
        )
        self.finished = True
        return {"explained": self._model.rules.explained}


def teach(agent: str | Path | Rules, demonstrations: Sequence[Example]) -> Rules:
    """An inducer's rules, extended by the new adverbs in examples that have their actions.

    Act on the result with `rules.policy(task)`.
    """
    rules = (
        agent if isinstance(agent, Rules) else getattr(open_run(agent).best_model(), "rules", None)
    )
    if not isinstance(rules, Rules):
        raise GscanError(f"{agent} holds no rules; give 'inducer', or a run of gscan train inducer")
    if any(example.actions is None for example in demonstrations):
        raise GscanError("every demonstration needs its actions")
    # A table wants a target for each example. Any object will do, since the inducer reads none.
    filled = [replace(e, target=e.objects[0][3:] if e.objects else None) for e in demonstrations]  # type: ignore[arg-type]
    shown = Dataset.from_examples({"train": filled})["train"]
    return induce(Task.of(shown), shown.tokens, shown.grids, shown.actions, rules)


AGENT = Agent(InducerConfig, {"cpu": {"evaluations": 1}}, Inducer, InducerLearner, ["gscan"])
