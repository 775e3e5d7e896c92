"""docs/rl.md, and the tables on support sets and language models."""

from doc_tables.sources import (
    group,
    groups,
    scores_of,
)
from gscan_agents.experiments.groups import (
    spread,
)
from gscan_agents.experiments.report.tables import score_table
from gscan_env.utils.tables import TextTable as Table


def learning():
    cloned = "imitation", "imitation-dagger", "imitation-without-pointing"
    return scores_of("learning", [*cloned, "ppo", "ppo-from-imitation", "ppo-blind"])


def sparse():
    rows = []
    for each in reversed(groups("sparse")):
        curves = [result.training["progress"]["curve"] for result in each.results]
        reached = [next(f"{p['step']}" for p in curve if p["dev"] >= 90) for curve in curves]
        scores = ", ".join(f"{score:.2f}" for score in each.scores("random"))
        rows.append([each.label, scores, ", ".join(reached), each.budget])
    return Table("", ["scenes", "exact match, each seed", "dev passes 90 by step", "budget"], rows)


def support():
    rows = []
    for count in (4, 0):
        results = group("support", f"support={count}").results
        scores = [split["exact_match"] for each in results for split in each.splits.values()]
        rows.append([count, spread(scores, 1), f"{min(scores):.1f} to {max(scores):.1f}"])
    return Table("", ["solved examples", "mean over the adverbs", "range"], rows)


def libraries():
    rows = []
    for each in groups("libraries"):
        result = each.first
        if "library" in result:
            score = spread(each.scores("random"))
            rows.append([each.label, result["library"], result["budget"], score])
    for name in ("ppo", "blind", "random"):
        each = group("learning", f"walks {name}")
        rows.append([f"our {name} agent", "", each.budget, spread(each.scores("random"))])
    return Table("", ["recipe", "version tried", "budget", "exact match"], rows)


def language_model():
    return score_table("", groups("language-model"), each_seed=False)
