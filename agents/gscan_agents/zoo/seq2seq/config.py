"""Settings and recipes of the baseline and its variants."""

from dataclasses import dataclass
from typing import Any, Literal

from gscan_agents import GradientConfig, bounded
from gscan_env import GscanError


@dataclass(frozen=True)
class Seq2SeqConfig(GradientConfig):
    hidden: int = bounded(100, 1)
    embedding: int = bounded(25, 1)
    channels: int = bounded(50, 1)
    dropout: float = bounded(0.3, 0, 0.99)
    grid_dropout: float = bounded(0.1, 0, 0.99)
    strong_start: bool = False
    """Larger initial weights for the attentions' energies and for parts of the grid encoder. On
    grids above 6x6, attention also starts on the occupied cells."""
    brevity: float = bounded(0.0)
    """Draw examples in proportion to their length to the power of minus this."""
    group: int = bounded(1, 1)
    """Examples come in runs of this many with one command, which is then encoded once."""
    bucket: int = bounded(1, 1)
    """This many batches in a row are sorted by length between them."""
    repeats: int = bounded(1, 1)
    """How many times each example of a few-shot adverb counts. Ruis and Lake use 100."""
    adverb_cap: int | None = bounded(None, 1)
    """No adverb is drawn more often than if it had this many examples."""
    experts: int = bounded(0)
    """Above 0, the command encoder is a GRU with a modular layer of this many experts."""
    routing: Literal["command", "words"] = "words"
    """Pick one expert for each word, as the thesis does, or switch each for the whole command."""
    temperature: float = bounded(1.0, 0.01)
    load_balancing: float = bounded(0.0)

    auxiliary: float = bounded(0.0)
    """The weight of the authors' loss for attending to the target's cell. They use 0.3."""
    blind: bool = False
    """Zero the encoded grid."""
    captions: Literal["shapes", "colors", "sizes", "full"] | None = None
    """Attend to a caption of this level, in place of the grid."""
    vectors: str | None = None
    """A fastText .vec file with fixed vectors for the captions' words; else they are learned."""

    @property
    def any_grid_size(self) -> bool:
        return self.captions is None

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if not self.experts:
            idle |= dict.fromkeys(("temperature", "routing"), "it is for a modular GRU")
        if self.captions or self.blind:
            idle |= dict.fromkeys(("channels", "grid_dropout"), "this model does not see the grid")
        return idle

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vectors and not self.captions:
            raise GscanError("vectors are for the words of captions: set captions as well")
        if self.auxiliary and (self.blind or self.captions):
            raise GscanError("auxiliary is a loss on the attention over the grid, which this lacks")
        if self.load_balancing and not self.experts:
            raise GscanError("load_balancing is for the modular GRU: set experts as well")


RECIPES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        "steps": 12_000,
        "evaluations": 10,
        "batch_size": 128,
        "strong_start": True,
        "brevity": 1.0,
        "group": 4,
        "optimizer": "muon",
        "learning_rate": 4e-3,
        "weight_decay": 0.1,
        "schedule": "linear",
        "decay_share": 0.7,
        "clip_norm": 1.0,
        "dropout": 0.0,
        "grid_dropout": 0.0,
    },
}
RECIPES |= {
    "long": RECIPES["cpu"] | {"steps": 38_000},
    "length": RECIPES["cpu"] | {"steps": 16_000},
    # Ruis and Lake's sizes and mix, for data with extra adverbs. A matrix of four times the width
    # moves twice as far in a step of Muon, so the rate is halved.
    "wide": RECIPES["cpu"]
    | {"hidden": 400, "embedding": 50, "repeats": 100, "adverb_cap": 4000}
    | {"batch_size": 64, "learning_rate": 2e-3},
    # A blind model can only learn how common each answer is, so examples are drawn uniformly.
    "blind": RECIPES["cpu"] | {"steps": 4000, "brevity": 0.0},
}
