"""docs/transformer.md."""

from doc_tables.sources import BASELINE, QIU, group, scores_of
from gscan_agents.experiments.report.tables import score_table


def transformer():
    return score_table("", [group("transformer", "transformer")], published=[QIU, BASELINE])


def capped_gscan():
    return scores_of("capped", ["gscan45"])


def capped_spatial():
    return scores_of("capped", ["spatial60"])
