"""Settings and recipes of the pipeline."""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from gscan_agents import GradientConfig, bounded
from gscan_env import Action, GscanError, Program, sample_adverbs
from gscan_env.toolkit import ADVERB_TYPES, Language, steps_of, straight_route, unknown

MODULES = ("perception", "navigation", "interaction", "transformation")
_TESTED = [Language().program(name) for name in ("cautiously", "while spinning")]


def edit_distance(first: Program, second: Program) -> int:
    """Insertions, deletions and changes between two right sides, taking Move for move."""
    a, b = ([s.lower() for rule in p.shortest_rules() for s in rule.right] for p in (first, second))
    row = list(range(len(b) + 1))
    for i, symbol in enumerate(a, start=1):
        above, row = row, [i]
        for j, other in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (symbol != other)))
    return row[-1]


def _acts_alike(program: Program) -> bool:
    for down, right in itertools.product((-1, 0, 1), repeat=2):
        steps = steps_of(straight_route(down, right), 0, Action.PULL, 1)
        if any(program.perform(steps, 0) == tested.perform(steps, 0) for tested in _TESTED):
            return True
    return False


def _names(text: str, what: str, known: tuple[str, ...]) -> list[str]:
    names = text.replace(",", " ").split()
    for name in names:
        if name not in known:
            raise GscanError(unknown(what, name, known))
    return names


@dataclass(frozen=True)
class ChainConfig(GradientConfig):
    """What both designs share. The defaults are the paper's."""

    weight_decay: float = bounded(1e-5)
    """Perception has none."""
    hidden: int = bounded(100, 1)
    embedding: int = bounded(25, 1)
    dropout: float = bounded(0.3, 0, 0.99)
    bucket: int = bounded(1, 1)
    """This many batches in a row are sorted by length between them."""
    group: int = bounded(1, 1)
    """Examples come in runs of this many with one command, which is then encoded once."""
    repeats: int = bounded(100, 1)
    """How many times each example of a few-shot adverb counts."""

    adverbs: int = bounded(0)
    """How many adverbs to sample, for the transformation module alone."""
    adverb_seed: int | None = bounded(None)
    """Draws them. Without it, each `seed` draws its own."""
    own_share: float | None = bounded(None, 0.01)
    """Transformation meets each of the data's own manners at most this many times as often as an
    extra adverb."""
    keep_types: str = ",".join(ADVERB_TYPES)
    drop_within: int | None = bounded(None)
    """Drop sampled programs this many edits or fewer from `cautiously` or `while spinning`."""
    drop_alike: bool = False
    """Drop sampled programs that act exactly as one of those two does on some route with a pull."""
    sampler: Literal["uniform", "original"] = "uniform"
    program: str | None = None
    """One more adverb, given by its program."""
    per_adverb: int = bounded(2000, 1)

    reuse: str | None = None
    """A pipeline run, or a shipped one, that supplies the modules not named in `retrain`."""
    retrain: str = "transformation"

    def __post_init__(self) -> None:
        super().__post_init__()
        _names(self.keep_types, "adverb type", ADVERB_TYPES)
        Program.parse(self.program or "")
        if not self.trained_modules:
            raise GscanError(f"retrain must name at least one of: {', '.join(MODULES)}")

    @property
    def any_grid_size(self) -> bool:
        return False

    def source_runs(self) -> list[str]:
        return [self.reuse] if self.reuse else []

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if not self.adverbs:
            idle |= dict.fromkeys(
                ("keep_types", "drop_within", "drop_alike", "sampler", "adverb_seed"),
                "no adverbs are sampled",
            )
        if not (self.adverbs or self.program):
            idle |= dict.fromkeys(("per_adverb", "own_share"), "no adverbs are added")
        if not self.reuse:
            idle["retrain"] = "without reuse, every module is trained"
        if "transformation" not in self.trained_modules:
            idle |= dict.fromkeys(("adverbs", "program"), "transformation is not retrained")
        return idle

    @property
    def trained_modules(self) -> list[str]:
        return _names(self.retrain, "module", MODULES) if self.reuse else list(MODULES)

    @cached_property
    def programs(self) -> list[Program]:
        types = _names(self.keep_types, "adverb type", ADVERB_TYPES)
        seed = self.seed if self.adverb_seed is None else self.adverb_seed
        drawn = sample_adverbs(self.adverbs, seed, sampler=self.sampler)
        kept = [p for p in drawn if p.type in types and not (self.drop_alike and _acts_alike(p))]
        if (edits := self.drop_within) is not None:
            kept = [p for p in kept if min(edit_distance(p, tested) for tested in _TESTED) > edits]
        return kept + ([Program.parse(self.program)] if self.program else [])

    def share_of(self, module: str) -> float:
        """The share of the steps in which a module takes part."""
        return 1.0

    def batches_of(self, module: str) -> tuple[int, int]:
        """A module's batch size and its `group`."""
        return self.batch_size, self.group


@dataclass(frozen=True)
class PipelineConfig(ChainConfig):
    """Our design."""

    design: Literal["paper", "light"] = "paper"
    """"light" has word vectors in place of the command's LSTM, and no convolutions."""

    @property
    def transformation_sizes(self) -> dict[str, Any]:
        """The paper enlarges this module when it has extra adverbs."""
        if self.design == "paper" and (self.adverbs or self.program):
            return {"hidden": 4 * self.hidden, "embedding": 2 * self.embedding, "dropout": 0.2}
        return {}


@dataclass(frozen=True)
class OriginalConfig(ChainConfig):
    """The design as published. No setting changes what a module sees or how it is wired."""

    sampler: Literal["uniform", "original"] = "original"
    channels: int = bounded(50, 1)
    grid_dropout: float = bounded(0.1, 0, 0.99)
    wide_hidden: int = bounded(400, 1)
    wide_embedding: int = bounded(50, 1)
    wide_dropout: float = bounded(0.2, 0, 0.99)
    """These three are for transformation when it has extra adverbs."""
    strong_start: bool = False
    """Start with small word vectors, and with large weights on the grid and on the numbers."""
    standardize: bool = False
    """Scale the numbers of cells and headings to run from -1 to 1."""
    shares: dict[str, float] = field(default_factory=dict)
    """For the modules that need fewer steps than the others, their share of them."""
    transformation_batch: int | None = bounded(None, 1)
    """Transformation's own batch size, with no `group`. An adverb with five examples is learned
    better from many small batches that hold one of them than from a few that hold a run."""
    shots_in_dev: bool = False
    """The few examples of an adverb that `train` has also help to pick each module's checkpoint."""
    verb_weights: dict[str, float] = field(default_factory=dict)
    """How often interaction draws the examples of some verbs, against 1 for the others."""
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    """Of training's matrix products. "auto" is bfloat16 where the hardware has it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _names(" ".join(self.shares), "module", MODULES)
        if not all(0 < share <= 1 for share in self.shares.values()):
            raise GscanError("each of the shares must be above 0, and at most 1")
        _names(" ".join(self.verb_weights), "verb", ("walk", "push", "pull"))
        if not all(0 < weight < math.inf for weight in self.verb_weights.values()):
            raise GscanError("each of the verb_weights must be above 0")

    def share_of(self, module: str) -> float:
        return self.shares.get(module, 1.0)

    def batches_of(self, module: str) -> tuple[int, int]:
        if module == "transformation" and self.transformation_batch:
            return self.transformation_batch, 1
        return super().batches_of(module)

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if not (self.adverbs or self.program):
            wide = "wide_hidden", "wide_embedding", "wide_dropout"
            idle |= dict.fromkeys(wide, "no adverbs are added")
        if "interaction" not in self.trained_modules:
            idle["verb_weights"] = "interaction is not retrained"
        if "transformation" not in self.trained_modules:
            idle["transformation_batch"] = "transformation is not retrained"
        elif self.transformation_batch and self.trained_modules == ["transformation"]:
            idle |= dict.fromkeys(("batch_size", "group"), "transformation_batch takes its place")
        return idle


# 40 is the first seed whose 150 adverbs have the mirror image of `cautiously`, as theirs do.
_THEIR_MIX = {"adverb_seed": 40, "own_share": 2.0, "shots_in_dev": True}
ORIGINAL_RECIPES: dict[str, dict[str, Any]] = {
    "paper": _THEIR_MIX,
    "cpu": {
        "steps": 50_000,
        "shares": {"perception": 0.05, "navigation": 0.15, "transformation": 0.24},
        "transformation_batch": 48,
        "verb_weights": {"walk": 0.1, "push": 0.5},
        "precision": "auto",
        "evaluations": 10,
        "dev_examples": 2000,
        "batch_size": 128,
        "group": 8,
        "bucket": 16,
        "wide_hidden": 100,
        "dropout": 0.0,
        "grid_dropout": 0.0,
        "wide_dropout": 0.0,
        "strong_start": True,
        "standardize": True,
        "optimizer": "muon",
        "learning_rate": 3e-3,
        "weight_decay": 0.1,
        "schedule": "linear",
        "clip_norm": 1.0,
    },
}
ORIGINAL_RECIPES["long"] = ORIGINAL_RECIPES["cpu"] | _THEIR_MIX
ORIGINAL_RECIPES["long"] |= {
    "shares": ORIGINAL_RECIPES["cpu"]["shares"] | {"transformation": 0.6},
    "wide_dropout": 0.2,
}
RECIPES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        "design": "light",
        "steps": 2000,
        "evaluations": 5,
        "batch_size": 64,
        "bucket": 16,
        "hidden": 96,
        "embedding": 32,
        "dropout": 0.0,
        "optimizer": "muon",
        "learning_rate": 5e-3,
        "weight_decay": 0.1,
        "schedule": "linear",
        "clip_norm": 1.0,
    },
}
