"""The tables in docs/attention.md."""

from doc_tables.sources import groups
from gscan_agents.experiments.report.tables import score_table


def attention():
    """Show every way of learning on the authors' splits."""
    return score_table("", groups("attention"), each_seed=False, published=())


def attention_second_design():
    """Show the design that was tried after the authors' split D had been seen."""
    return score_table("", groups("attention-second-design"), each_seed=False, published=())
