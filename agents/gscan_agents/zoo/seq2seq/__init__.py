"""The sequence-to-sequence baseline (Ruis et al. 2020) and its variants (Locatelli 2020)."""

KINDS = {
    "seq2seq": "agent:BASELINE",
    "seq2seq-blind": "agent:BLIND",
    "modular-gru": "agent:MODULAR_10",
    "modular-gru-5": "agent:MODULAR_5",
    "modular-gru-10": "agent:MODULAR_10",
}
COMMANDS = {"experts": "commands:experts"}
