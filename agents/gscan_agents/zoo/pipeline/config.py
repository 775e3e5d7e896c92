"""Settings and recipes of the pipeline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from gscan_agents import GradientConfig, bounded
from gscan_env import GscanError, Program, sample_adverbs
from gscan_env.toolkit import ADVERB_TYPES, MAX_ADVERBS, OFFICIAL_PROGRAMS, edit_distance, unknown

MODULES = ("perception", "navigation", "interaction", "transformation")
_TESTED = [OFFICIAL_PROGRAMS[name] for name in ("cautiously", "while spinning")]


def _names(text: str, what: str, known: tuple[str, ...]) -> list[str]:
    names = text.replace(",", " ").split()
    for name in names:
        if name not in known:
            raise GscanError(unknown(what, name, known))
    return names


@dataclass(frozen=True)
class PipelineConfig(GradientConfig):
    """The defaults are the paper's."""

    weight_decay: float = bounded(1e-5)
    """Perception has none."""
    design: Literal["paper", "light"] = "paper"
    """"light" has word vectors in place of the command's LSTM, and no convolutions."""
    hidden: int = bounded(100, 1)
    embedding: int = bounded(25, 1)
    dropout: float = bounded(0.3, 0, 0.99)
    bucket: int = bounded(1, 1)
    """This many batches in a row are sorted by length between them."""
    repeats: int = bounded(100, 1)
    """How many times each example of a few-shot adverb counts."""

    adverbs: int = bounded(0, 0, MAX_ADVERBS)
    """How many adverbs to sample, with `seed`, for the transformation module alone."""
    keep_types: str = ",".join(ADVERB_TYPES)
    drop_within: int | None = bounded(None)
    """Drop sampled programs this many edits or fewer from `cautiously` or `while spinning`."""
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
            idle |= dict.fromkeys(("keep_types", "drop_within"), "no adverbs are sampled")
        if not (self.adverbs or self.program):
            idle["per_adverb"] = "no adverbs are added"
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
        kept = [
            program for program in sample_adverbs(self.adverbs, self.seed) if program.type in types
        ]
        if (edits := self.drop_within) is not None:
            kept = [p for p in kept if min(edit_distance(p, tested) for tested in _TESTED) > edits]
        return kept + ([Program.parse(self.program)] if self.program else [])

    @property
    def transformation_sizes(self) -> dict[str, Any]:
        """The paper enlarges this module when it has extra adverbs."""
        if self.design == "paper" and (self.adverbs or self.program):
            return {"hidden": 4 * self.hidden, "embedding": 2 * self.embedding, "dropout": 0.2}
        return {}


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
