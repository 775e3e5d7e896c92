"""The tables on the rewards in docs/results/rewards.md."""

from command_reward import ADVERBS, FORMAT, RESULT, VERSION
from doc_tables.sources import group, groups
from gscan_env.utils.files import read_json
from gscan_env.utils.tables import TextTable


def shortcuts():
    """Show what each scripted strategy earns where it differs from the demonstration."""
    rows = []
    for name, by_adverb in read_json(RESULT, FORMAT, VERSION)["strategies"].items():
        rewards = [by_adverb[adverb]["deviating"]["reward"] for adverb in ADVERBS]
        if any(reward is not None for reward in rewards):
            rows.append([name, *rewards])
    return TextTable("", ["strategy", "no adverb", *ADVERBS[1:]], rows)


def command_scores():
    """Show what PPO scores on A under the command reward, for each adverb."""
    runs = group("rewards", "command")
    scores = runs.first.splits["random"]
    rows = [
        [name, each["command_reward"] / 100, each["obeyed"], each["exact_match"]]
        for name, each in {**scores["breakdowns"]["adverb"], "all of A": scores}.items()
    ]
    remark = f"Seed 0; {runs.budget} on one core of: {runs.first['hardware']}."
    return TextTable("", ["adverb", "reward", "obeyed", "exact match"], rows, [remark])


def dense_returns():
    """Set the return under the dense reward beside exact match, for some settings of PPO."""
    rows = []
    for runs in groups("rewards"):
        training = runs.first.training
        if training.settings["reward"] == "dense":
            settings = [training.settings[name] for name in ("gamma", "gae_lambda", "entropy")]
            name = "PPO: gamma {}, lambda {}, entropy {}".format(*settings)
            last_return = training.progress.curve[-1]["episode_reward"]
            rows.append([name, last_return, runs.first.splits["random"]["exact_match"]])
    rows.sort(key=lambda row: -row[-1])

    script = read_json(RESULT, FORMAT, VERSION)["dense_without_done"]
    # An episode without DONE is neither obeyed nor an exact match.
    rows.append(
        ["a script: the demonstration, and never `DONE`", script["reward"], script["obeyed"]]
    )
    return TextTable("", ["agent", "return", "exact match"], rows)
