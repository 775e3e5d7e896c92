"""docs/transformer.md."""

from doc_tables.sources import QIU, group
from gscan_agents.experiments.report.tables import score_table


def transformer():
    return score_table("", [group("transformer", "transformer")], each_seed=False, published=[QIU])
