"""Settings and recipes of the baseline and its variants."""

from dataclasses import dataclass
from typing import Any, Literal

from gscan_agents import GradientConfig, bounded
from gscan_env import GscanError


@dataclass(frozen=True)
class Seq2SeqConfig(GradientConfig):
    """The settings of the baseline and its variants. The defaults are the published baseline."""

    # The network.
    hidden: int = bounded(100, 1)
    """The size of the states of the command encoder and of the decoder."""
    embedding: int = bounded(25, 1)
    """The size of a word's embedding."""
    channels: int = bounded(50, 1)
    """The number of output channels of each of the grid encoder's three convolutions."""
    dropout: float = bounded(0.3, 0, 0.99)
    """The dropout rate of the embeddings of words and of actions."""
    grid_dropout: float = bounded(0.1, 0, 0.99)
    """The dropout rate of the encoded grid."""
    strong_start: bool = False
    """Draw larger initial weights for the attentions' energies and for parts of the grid encoder.
    On grids above 6x6, attention also starts on the cells that hold an object."""

    # How examples are drawn.
    brevity: float = bounded(0.0)
    """Draw each example in proportion to `(length + 1) ** -brevity`, which favours short ones."""
    group: int = bounded(1, 1)
    """Examples come in runs of this many with the same command, which is then encoded once."""
    bucket: int = bounded(1, 1)
    """The examples of this many batches are sorted by length between them, to save padding."""
    repeats: int = bounded(1, 1)
    """How many times each example of a few-shot adverb counts. Ruis and Lake use 100."""
    adverb_cap: int | None = bounded(None, 1)
    """No adverb is drawn more often than if it had this many examples."""

    # The modular GRU.
    experts: int = bounded(0)
    """Above 0, the command encoder is a GRU, followed by a modular layer of this many experts."""
    routing: Literal["command", "words"] = "words"
    """Pick one expert for each word, as the thesis does, or switch each for the whole command."""
    temperature: float = bounded(1.0, 0.01)
    """The temperature of the Gumbel-softmax that samples experts in training."""
    load_balancing: float = bounded(0.0)
    """The weight of a loss on uneven use of the experts."""

    # What the model is shown of the world.
    auxiliary: float = bounded(0.0)
    """The weight of the authors' loss for attending to the target's cell. They use 0.3."""
    blind: bool = False
    """Set the encoded grid to zero."""
    captions: Literal["shapes", "colors", "sizes", "full"] | None = None
    """Attend to a caption with this level of detail, in place of the grid."""
    vectors: str | None = None
    """A fastText .vec file with fixed vectors for the captions' words. Without it, they learn."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vectors and not self.captions:
            raise GscanError("vectors are for the words of captions: set captions as well")
        if self.auxiliary and (self.blind or self.captions):
            raise GscanError(
                "auxiliary is a loss on the attention over the grid, and a model that is blind or "
                "reads captions has no such attention. Leave auxiliary out"
            )
        if self.load_balancing and not self.experts:
            raise GscanError("load_balancing is for the modular GRU: set experts as well")

    @property
    def any_grid_size(self) -> bool:
        """Convolutions fit any grid, but the vocabulary of captions depends on its size."""
        return self.captions is None

    def idle_settings(self) -> dict[str, str]:
        """Return the settings of the parts that this variant lacks."""
        idle = super().idle_settings()
        if not self.experts:
            idle |= dict.fromkeys(("temperature", "routing"), "it is for a modular GRU")
        if self.captions or self.blind:
            idle |= dict.fromkeys(("channels", "grid_dropout"), "this model does not see the grid")
        return idle


_CPU: dict[str, Any] = {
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
}

RECIPES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": _CPU,
    "long": {**_CPU, "steps": 38_000},
    "length": {**_CPU, "steps": 16_000},
    # Ruis and Lake's sizes and mix of examples, for data with extra adverbs.
    "wide": {
        **_CPU,
        "hidden": 400,
        "embedding": 50,
        "repeats": 100,
        "adverb_cap": 4000,
        "batch_size": 64,
        # A matrix of four times the width moves twice as far in a step of Muon.
        "learning_rate": 2e-3,
    },
    # A blind model can only learn how common each answer is, so examples are drawn uniformly.
    "blind": {**_CPU, "steps": 4000, "brevity": 0.0},
}
