"""The pipeline's recipes. The defaults of the configs are the paper's."""

from typing import Any

_PUBLISHED_ADVERB_MIX: dict[str, Any] = {
    # The first seed whose 150 adverbs have the mirror image of `cautiously`, as the authors' do.
    "adverb_seed": 40,
    "own_share": 2.0,
    "shots_in_dev": True,
}

_ORIGINAL_CPU: dict[str, Any] = {
    # Interaction is the slowest to learn, and takes part in every step.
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
}

ORIGINAL_RECIPES: dict[str, dict[str, Any]] = {
    "paper": _PUBLISHED_ADVERB_MIX,
    "cpu": _ORIGINAL_CPU,
    # Transformation trains for longer, with the paper's adverbs and dropout.
    "long": {
        **_ORIGINAL_CPU,
        **_PUBLISHED_ADVERB_MIX,
        "shares": {**_ORIGINAL_CPU["shares"], "transformation": 0.6},
        "wide_dropout": 0.2,
    },
}

OWN_RECIPES: dict[str, dict[str, Any]] = {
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
