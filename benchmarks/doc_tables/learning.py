"""The tables on the pointer network, other RL libraries, support sets and language models."""

from doc_tables.sources import group, groups, named, scores_of
from gscan_agents.experiments.groups import spread
from gscan_agents.experiments.report.tables import score_table
from gscan_env.utils.tables import TextTable

GOOD_DEV_SCORE = 90


def learning():
    """Compare learning from demonstrations with learning from reward."""
    names = {
        "imitation": "behaviour cloning",
        "imitation-dagger": "DAgger",
        "imitation-without-pointing": "behaviour cloning, without the target as a label",
        "ppo": "PPO on the dense reward",
        "ppo-from-imitation": "PPO after behaviour cloning",
        "ppo-blind": "PPO, with the command hidden",
    }
    return scores_of("learning", names)


def _first_good_step(result):
    curve = result.training.progress.curve
    return next(point["step"] for point in curve if point["dev"] >= GOOD_DEV_SCORE)


def sparse():
    """Show each seed's score under the sparse reward, and how soon it did well on dev."""
    rows = []
    for runs in reversed(groups("sparse")):
        scores = ", ".join(f"{score:.2f}" for score in runs.scores("random"))
        steps = ", ".join(str(_first_good_step(result)) for result in runs.results)
        rows.append([runs.label, scores, steps, runs.budget])
    header = ["scenes", "exact match, each seed", f"dev passes {GOOD_DEV_SCORE} by step", "budget"]
    return TextTable("", header, rows)


def scores_on_new_adverbs(solved_examples):
    """Return the exact match on each new adverb, given so many solved examples of it."""
    results = group("support", f"support={solved_examples}").results
    return [split["exact_match"] for result in results for split in result.splits.values()]


def support():
    """Show the scores on new adverbs, with and without solved examples of them."""
    rows = []
    for count in (4, 0):
        scores = scores_on_new_adverbs(count)
        rows.append([count, spread(scores, 1), f"{min(scores):.1f} to {max(scores):.1f}"])
    return TextTable("", ["solved examples", "mean over the adverbs", "range"], rows)


def libraries():
    """Show what other RL libraries reach on plain walks, and what two controls do."""
    rows = []
    for runs in groups("libraries"):
        if "library" in runs.first:
            score = spread(runs.scores("random"))
            rows.append([runs.label, runs.first["library"], runs.first["budget"], score])
    controls = {"walks blind": "control: the command hidden", "walks random": "control: at random"}
    for runs in named("learning", controls):
        rows.append([runs.label, "", runs.budget, spread(runs.scores("random"))])
    return TextTable("", ["script", "version tried", "budget", "exact match"], rows)


def language_model():
    """Show the scores of the language models."""
    return score_table("", groups("language-model"), each_seed=False)
