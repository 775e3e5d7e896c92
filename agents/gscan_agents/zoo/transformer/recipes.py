"""The transformer's recipes. Each sets arguments of `Transformer` and settings of the trainer."""

from typing import Any

_LIGHT_TRAINING: dict[str, Any] = {
    "steps": 17_000,
    "evaluations": 20,
    "dev_examples": 2000,
    "weight_decay": 0.2,
    "embedding_decay": 0.1,
    "brevity": 1.0,
    "precision": "auto",
}

RECIPES: dict[str, dict[str, Any]] = {
    # Our design, for each of the three benchmarks.
    "cpu": {**_LIGHT_TRAINING, "by_channel": True},
    "spatial": {**_LIGHT_TRAINING, "relational": True, "word_layers": 1, "steps": 16_000},
    "reascan": {
        **_LIGHT_TRAINING,
        "relational": True,
        "word_layers": 1,
        "layers": 4,
        "steps": 24_000,
    },
    # Qiu et al.'s design and training.
    "paper": {
        "design": "paper",
        "width": 128,
        "heads": 8,
        "feed_forward": 256,
        "layers": 6,
        "decoder_layers": 6,
        "dropout": 0.1,
        "steps": 115_000,  # 40 epochs of gSCAN's train
        "evaluations": 40,
        "dev_examples": 4000,
        "optimizer": "adamw",
        "learning_rate": 1.6e-3,
        "weight_decay": 0.01,
        "spare_vectors": True,
        "clip_norm": 0.5,
        "schedule": "staircase",
        "bucket": 1,
    },
}
