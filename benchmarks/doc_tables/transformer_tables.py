"""The table in docs/results/transformer.md."""

from doc_tables.sources import QIU, scores_of


def transformer():
    """Set our transformer beside that of Qiu et al. (2021)."""
    return scores_of("transformer", {"transformer": "our transformer"}, published=[QIU])
