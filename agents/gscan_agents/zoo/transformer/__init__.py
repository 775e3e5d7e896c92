"""The cross-modal transformer of Qiu et al. (2021), and a lighter one for a CPU."""

KINDS = {"transformer": "model:Transformer"}
