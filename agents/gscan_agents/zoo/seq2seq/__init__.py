"""The sequence-to-sequence baseline (Ruis et al. 2020) and its variants (Locatelli 2020).

Read `model`, `decoder` and `agent`, in that order: they are the baseline and its training.

    config              the settings and recipes
    modular             the modular GRU's layer of experts
    routing, report     measures of how it uses them, which `commands` prints
    captions            an encoder of captions, in place of the grid's
    fused, kernels      the decoder again, for speed on a CPU
"""

KINDS = {
    "seq2seq": "agent:BASELINE",
    "seq2seq-blind": "agent:BLIND",
    "modular-gru": "agent:MODULAR_10",
    "modular-gru-5": "agent:MODULAR_5",
    "modular-gru-10": "agent:MODULAR_10",
}
COMMANDS = {"experts": "commands:experts"}
