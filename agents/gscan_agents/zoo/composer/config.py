"""The composer's settings."""

from dataclasses import dataclass

from gscan_agents import Config, bounded


@dataclass(frozen=True)
class ComposerConfig(Config):
    """The settings of `gscan train composer`. The defaults serve all three benchmarks."""

    steps: int | None = bounded(1300, 1)
    evaluations: int = bounded(1, 1)
    """By default the last weights are kept, since dev has no example of a few-shot word."""
    batch_size: int = bounded(64, 1)
    learning_rate: float = bounded(0.1)
    price: float = bounded(6e-4)
    """The strength of the sparsity penalty, which keeps a word out of parts that do not need it."""
    starts: int = bounded(32)
    """The number of random starts in the search for each word's manner. 0 turns the search off."""
    longest_run: int = bounded(6, 1)
    """The largest number of gestures in a row that an adverb can insert."""
    hop_price: float = bounded(0.03)
    """The penalty for each word of a command that hops."""
    keep_price: float = bounded(0.03)
    """The penalty for each word of a command that keeps. With few keeps, clauses can nest."""
