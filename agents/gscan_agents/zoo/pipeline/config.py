"""The pipeline's settings. The defaults are the paper's."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from gscan_agents import GradientConfig, bounded
from gscan_agents.zoo.pipeline.similarity import (
    TESTED_PROGRAMS,
    acts_like_a_tested_adverb,
    edit_distance,
)
from gscan_env import GscanError, Program, sample_adverbs
from gscan_env.toolkit import ADVERB_TYPES, unknown

MODULES = ("perception", "navigation", "interaction", "transformation")
"""The modules, in the order in which they run."""


def _split_names(text: str) -> list[str]:
    """Split a setting such as "cautious,zigzag"."""
    return text.replace(",", " ").split()


def _check_names(names: Iterable[str], what: str, known: tuple[str, ...]) -> None:
    for name in names:
        if name not in known:
            raise GscanError(unknown(what, name, known))


@dataclass(frozen=True)
class PipelineConfig(GradientConfig):
    """The settings that both designs have."""

    weight_decay: float = bounded(1e-5)
    """The weight decay of all modules but perception, which has none."""

    # The networks.
    hidden: int = bounded(100, 1)
    """The size of the LSTMs' states."""
    embedding: int = bounded(25, 1)
    """The size of a word's embedding."""
    dropout: float = bounded(0.3, 0, 0.99)
    """The dropout rate of the embeddings."""

    # How examples are drawn.
    bucket: int = bounded(1, 1)
    """Transformation sorts the examples of this many batches by length, to save padding."""
    group: int = bounded(1, 1)
    """Examples come in runs of this many with the same command, which is then encoded once."""
    repeats: int = bounded(100, 1)
    """How many times each example of a few-shot adverb counts."""

    # The extra adverbs, which only transformation sees.
    adverbs: int = bounded(0)
    """How many adverbs to sample."""
    adverb_seed: int | None = bounded(None)
    """The seed that samples them. Without it, each `seed` samples its own."""
    own_share: float | None = bounded(None, 0.01)
    """Each of the dataset's own adverbs is drawn at most this many times as often as an extra
    one."""
    keep_types: str = ",".join(ADVERB_TYPES)
    """Keep only the sampled adverbs of these types."""
    drop_within: int | None = bounded(None)
    """Drop sampled programs this many edits or fewer from `cautiously` or `while spinning`."""
    drop_alike: bool = False
    """Drop sampled programs that act exactly as one of those two does on some route with a pull."""
    sampler: Literal["uniform", "original"] = "uniform"
    """The authors' sampler gives `pull` a rule of its own. "uniform" treats all moves alike."""
    program: str | None = None
    """One more adverb, given by its program."""
    per_adverb: int = bounded(2000, 1)
    """The number of examples of each extra adverb."""

    # Starting from another run.
    reuse: str | None = None
    """A pipeline run, or a shipped one, that supplies the modules not named in `retrain`."""
    retrain: str = "transformation"
    """The modules to train when the others are reused."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_names(_split_names(self.keep_types), "adverb type", ADVERB_TYPES)
        if self.program:
            Program.parse(self.program)  # reports a bad program before any work is done
        _check_names(self.trained_modules, "module", MODULES)
        if not self.trained_modules:
            raise GscanError(f"retrain must name at least one of: {', '.join(MODULES)}")

    @property
    def any_grid_size(self) -> bool:
        """The modules learn what each cell's number means, so they keep to one size."""
        return False

    def source_runs(self) -> list[str]:
        """Return the run whose modules are reused, if there is one."""
        return [self.reuse] if self.reuse else []

    def idle_settings(self) -> dict[str, str]:
        """Return the settings of adverbs that are not added, or of modules that are not trained."""
        idle = super().idle_settings()
        if not self.adverbs:
            sampling = ("keep_types", "drop_within", "drop_alike", "sampler", "adverb_seed")
            idle |= dict.fromkeys(sampling, "no adverbs are sampled")
        if not self.has_extra_adverbs:
            idle |= dict.fromkeys(("per_adverb", "own_share"), "no adverbs are added")
        if not self.reuse:
            idle["retrain"] = "without reuse, every module is trained"
        if "transformation" not in self.trained_modules:
            idle |= dict.fromkeys(("adverbs", "program"), "transformation is not retrained")
        return idle

    @property
    def trained_modules(self) -> list[str]:
        """The names of the modules that this run trains."""
        return _split_names(self.retrain) if self.reuse else list(MODULES)

    @property
    def has_extra_adverbs(self) -> bool:
        """Whether any adverbs are sampled or given."""
        return bool(self.adverbs or self.program)

    @cached_property
    def programs(self) -> list[Program]:
        """The extra adverbs: those that are sampled and kept, and then the given one."""
        seed = self.seed if self.adverb_seed is None else self.adverb_seed
        sampled = sample_adverbs(self.adverbs, seed, sampler=self.sampler)
        programs = [program for program in sampled if self._keeps(program)]
        if self.program:
            programs.append(Program.parse(self.program))
        return programs

    def _keeps(self, program: Program) -> bool:
        if program.type not in _split_names(self.keep_types):
            return False
        if self.drop_alike and acts_like_a_tested_adverb(program):
            return False
        if self.drop_within is None:
            return True
        return all(edit_distance(program, tested) > self.drop_within for tested in TESTED_PROGRAMS)

    def share_of(self, module: str) -> float:
        """Return the share of the run's steps in which a module is trained."""
        return 1.0

    def batches_of(self, module: str) -> tuple[int, int]:
        """Return a module's batch size and its `group`."""
        return self.batch_size, self.group


@dataclass(frozen=True)
class OwnConfig(PipelineConfig):
    """The settings of our design."""

    design: Literal["paper", "light"] = "paper"
    """The light design has word vectors in place of the command's LSTM, and no convolutions."""


@dataclass(frozen=True)
class OriginalConfig(PipelineConfig):
    """The settings of the published design. None changes what a module sees or how it is wired."""

    sampler: Literal["uniform", "original"] = "original"

    # The networks.
    channels: int = bounded(50, 1)
    """The number of output channels of each of the grid encoder's three convolutions."""
    grid_dropout: float = bounded(0.1, 0, 0.99)
    """The dropout rate of the encoded grid."""
    wide_hidden: int = bounded(400, 1)
    """Transformation's `hidden` when it has extra adverbs."""
    wide_embedding: int = bounded(50, 1)
    """Transformation's `embedding` when it has extra adverbs."""
    wide_dropout: float = bounded(0.2, 0, 0.99)
    """Transformation's `dropout` when it has extra adverbs."""
    strong_start: bool = False
    """Start with small word vectors, and with large weights on the grid and on the numbers."""
    standardize: bool = False
    """Scale the numbers of cells and headings to run from -1 to 1."""

    # Training.
    shares: dict[str, float] = field(default_factory=dict)
    """For the modules that need fewer steps than the others, their share of the steps."""
    transformation_batch: int | None = bounded(None, 1)
    """Transformation's own batch size, with no `group`. An adverb with five examples is learned
    better from many small batches that hold one of them than from a few that hold a run."""
    shots_in_dev: bool = False
    """The training examples of a few-shot adverb also help to pick each module's checkpoint."""
    verb_weights: dict[str, float] = field(default_factory=dict)
    """How often interaction draws the examples of some verbs, against 1 for the others."""
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    """The number format of training's matrix products. "auto" is bfloat16 where it is fast."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_names(self.shares, "module", MODULES)
        if not all(0 < share <= 1 for share in self.shares.values()):
            raise GscanError("each of the shares must be above 0, and at most 1")
        _check_names(self.verb_weights, "verb", ("walk", "push", "pull"))
        if not all(0 < weight < math.inf for weight in self.verb_weights.values()):
            raise GscanError("each of the verb_weights must be above 0")

    def share_of(self, module: str) -> float:
        """Return the share of the run's steps in which a module is trained."""
        return self.shares.get(module, 1.0)

    def batches_of(self, module: str) -> tuple[int, int]:
        """Return a module's batch size and its `group`."""
        if module == "transformation" and self.transformation_batch:
            return self.transformation_batch, 1
        return super().batches_of(module)

    def idle_settings(self) -> dict[str, str]:
        """Return the settings of adverbs that are not added, or of modules that are not trained."""
        idle = super().idle_settings()
        if not self.has_extra_adverbs:
            wide = ("wide_hidden", "wide_embedding", "wide_dropout")
            idle |= dict.fromkeys(wide, "no adverbs are added")
        if "interaction" not in self.trained_modules:
            idle["verb_weights"] = "interaction is not retrained"
        if "transformation" not in self.trained_modules:
            idle["transformation_batch"] = "transformation is not retrained"
        elif self.transformation_batch and self.trained_modules == ["transformation"]:
            idle |= dict.fromkeys(("batch_size", "group"), "transformation_batch takes its place")
        return idle
