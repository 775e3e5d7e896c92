"""The network's weights, word by word, as text. The channels' names are for the reader alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from gscan_agents.zoo.composer import senses
from gscan_agents.zoo.composer.manner import MOMENTS
from gscan_agents.zoo.composer.pointer import OFFSETS, REACH
from gscan_agents.zoo.composer.senses import GO, MOVING, STILL
from gscan_agents.zoo.composer.way import QUARTERS
from gscan_env import Action
from gscan_env.toolkit import HEADINGS

if TYPE_CHECKING:
    from gscan_agents.zoo.composer.network import Composer

_LEAST = 2.0
"""Smaller weights are not shown."""


def _weighed(title: str, names: list[str], weights: np.ndarray) -> Iterator[str]:
    shown = [f"{n} {w:+.0f}" for n, w in zip(names, weights.flat, strict=True) if abs(w) >= _LEAST]
    if shown:
        yield f"{title} {', '.join(shown)}"


def _row(table: Tensor, word: int) -> np.ndarray:
    return table[word].detach().cpu().numpy()


def _pointing(network: "Composer", word: int) -> Iterator[str]:
    pointer, names = network.pointer, network.task.world.channels
    channels = [names[i] for i in senses.attribute_channels(len(names))]
    layers = ["the first layer", "the second layer"][: len(pointer.layers)]
    yield from _weighed("points at", channels + layers, _row(pointer.asks, word))
    hop, keep = _row(pointer.openings, word) > 0.5
    yield from ["hops to what stands in the relation"] * int(hop)
    yield from ["keeps the belief for the end, and starts afresh"] * int(keep)
    relations, axes = _row(pointer.relations, word), ("rows down", "columns right")
    given = [*(f" of a {channel}" for channel in channels), ""]
    offsets = [f"{n - REACH} {axis}{of}:" for axis in axes for n in range(OFFSETS) for of in given]
    yield from _weighed("relates by", offsets, relations[:-1])
    yield from _weighed("relates by sharing", channels, relations[-1, :-1])


def _moving(network: "Composer", word: int) -> Iterator[str]:
    way, actions = _row(network.way.words, word), [Action(each).text for each in MOVING[:-1]]
    yield from _weighed("proposes", actions, way[0])
    quarters = ["any quarter", *(f"the {quarter}" for quarter in QUARTERS)]
    yield from _weighed("changes direction at each step toward", quarters, way[1:, 0])
    sides = [f"{side} of {heading}" for heading in HEADINGS for side in ("right", "left")]
    yield from _weighed("goes round by the", sides, _row(network.route.words, word)[:, 1:])


def _manner(network: "Composer", word: int) -> Iterator[str]:
    moments, run = np.split(_row(network.manner.words, word), [len(MOMENTS)])
    run = run.reshape(-1, GO + 1)
    if moments.max() >= _LEAST and run.max() >= _LEAST:
        picks = [run[0, :GO].argmax(), *run[1:].argmax(1), GO]
        yield "inserts " + ", ".join(Action(STILL[pick]).text for pick in picks[: picks.index(GO)])
    yield from _weighed("begins to insert", list(MOMENTS), moments)


def explain(network: "Composer") -> str:
    words, lines, silent = network.task.vocabulary.words, [], []
    width = max(map(len, words)) + 2
    for word, text in enumerate(words):
        if " " in text and set(text.split()) <= set(words):  # it is shown word by word
            continue
        does = [line for part in (_pointing, _moving, _manner) for line in part(network, word)]
        lines += [f"{text * (i == 0):{width}}{line}" for i, line in enumerate(does)]
        silent += [text] * (not does and not text.startswith("<"))
    return "\n".join([*lines, "", f"These words do nothing: {', '.join(silent) or 'none'}"])
