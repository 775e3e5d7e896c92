"""`gscan demo`."""

from itertools import cycle
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from gscan_agents.cli.showing import Save, panels_of, show_episodes
from gscan_agents.experiments.groups import Group
from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.report.published import published_beside
from gscan_agents.experiments.scoring import Evaluation
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_with_notes
from gscan_env import Dataset, Example, Examples, Result
from gscan_env.datasets.gscan import BENCHMARK as GSCAN
from gscan_env.datasets.gscan.published import BASELINE
from gscan_env.datasets.gscan.splits import HELD_OUT_IN_WORDS
from gscan_env.utils.extras import has_extra
from gscan_env.utils.plain_text import printable
from gscan_env.utils.tables import TextTable, noted

_DEFAULT_AGENTS = ("attention", "attention-sil", "composer")
_SHOWN_BY_DEFAULT = "attention-sil"
_GIF_NAME = "gscan-demo"
_EPISODES_SHOWN = 3
_PREFERRED_LENGTH = 12
"""In actions. Such an episode is long enough to show something, and short enough to follow."""

_THE_TASK = """\
In gSCAN, or grounded SCAN, an agent follows commands in a small grid world. Some combinations of
familiar words never occur in training, and the agent is then tested on exactly those. Each command
has one official sequence of actions. For example:
"""
_THE_AGENTS = (
    "attention is a general network that learned from demonstrations. attention-sil is the same "
    "network, and learned from a 0-or-1 reward alone. composer was made for this task."
)
_NEXT_STEPS = """
To steer the agent yourself:   gscan play
To train one from the reward:  gscan train attention-sil --out runs/first
To watch what it has learned:  gscan watch runs/first"""


def _choose_agents(name: str | None) -> list[NamedAgent]:
    if name:
        return [NamedAgent(name)]
    if has_extra("agents"):
        return [NamedAgent(default) for default in _DEFAULT_AGENTS]
    print("Trained agents need the 'agents' extra: pip install '.[agents]'")
    return [NamedAgent("oracle")]


def _agent_for_split_i(agent: NamedAgent) -> NamedAgent | None:
    """Return the agent that can fairly be scored on split I in this one's place, if there is one.

    Split I holds out long action sequences. A model that was trained on the default data has seen
    those, so its score would not mean what it says.
    """
    if agent.run is None:
        return agent
    sibling = f"{agent.name}-length"
    return NamedAgent(sibling) if sibling in shipped_models() else None


def _add_split_i(agents: list[NamedAgent], results: list[Result], limit: int) -> list[str]:
    """Add split I to the result of each agent that can be scored on it. Return notes on that."""
    notes = []
    for agent, result in zip(agents, results, strict=True):
        stand_in = _agent_for_split_i(agent)
        if stand_in is None:
            continue
        dataset = stand_in.data_spec({}, ["I"]).load()
        on_split_i, _ = Evaluation(stand_in, dataset, ["I"], limit).run(progress=True)
        result.splits |= on_split_i.splits
        if stand_in is not agent:
            notes = ["Split I has its own training set, so its scores are those of other models."]
    return notes


def _score_cell(result: Result, split: str) -> str:
    if split not in result.splits:
        return ""
    return noted(f"{result.splits[split]['exact_match']:.1f}", result.remarks(split))


def _score_table(agents: list[NamedAgent], results: list[Result], notes: list[str]) -> TextTable:
    """Return a row for each split. On gSCAN's own splits, it has the published baseline too."""
    first = results[0]
    published = published_beside(Group(first.label, [first]))
    is_gscan = BASELINE in published and first.benchmark == GSCAN.name

    header = ["split, and what it holds out", "published baseline"] if is_gscan else ["split"]
    for agent, result in zip(agents, results, strict=True):
        header.append(noted(agent.title, result.notes))

    rows = []
    for split in dict.fromkeys(split for result in results for split in result.splits):
        row = [first.split_label(split)]
        if is_gscan:
            row[0] += f"  {HELD_OUT_IN_WORDS.get(split, '')}"  # A user's own split has no entry.
            row.append(published[BASELINE].get(split, "").partition(" ±")[0])
        rows.append(row + [_score_cell(result, split) for result in results])

    meaning = "A score is exact match: the percentage of commands with every action right."
    return TextTable("", header, rows, [meaning, *notes])


def _examples_to_show(dataset: Dataset) -> list[Examples]:
    """Pick an example of a good length from each of the first test splits, with different verbs."""
    shown = []
    verbs, _ = dataset[dataset.test_splits[0]].attribute("verb")
    for split, verb in zip(dataset.test_splits[:_EPISODES_SHOWN], cycle(verbs)):
        examples = dataset[split].sample(1000)
        has_other_verb = ~examples.matches({"verb": verb})
        # `lexsort` sorts by its last key first.
        order = np.lexsort((abs(examples.lengths - _PREFERRED_LENGTH), has_other_verb))
        shown.append(examples[order[:1]])
    return shown


def _print_the_task(example: Example) -> None:
    actions = [action.name for action in example.actions or ()]
    print(_THE_TASK)
    print(printable(f"  {example.mission}"))
    print(f"  {' '.join(actions)} DONE\n", flush=True)


def _unused_gif_path() -> Path:
    path, number = Path(f"{_GIF_NAME}.gif"), 1
    while path.exists():
        number += 1
        path = Path(f"{_GIF_NAME}-{number}.gif")
    return path


def demo(
    agent: Annotated[
        str | None,
        Argument(help="An agent to show alone. By default, three of ours are scored."),
    ] = None,
    limit: Annotated[
        int, Option(min=1, metavar="N", help="The number of examples from each split.")
    ] = 500,
    save: Save = None,
    force: options.Force = False,
) -> None:
    """Explain the task, score trained agents on a sample of each split, and show one at work.

    Without a display, the episodes are saved as a GIF.
    """
    from gscan_env.rendering.window import has_display

    agents = _choose_agents(agent)
    check_outputs([picture_output(save, may_be_gif=True)], agents[0].files, force)
    dataset = agents[0].data_spec({}).load()
    shown = _examples_to_show(dataset)
    _print_the_task(shown[0][0])

    print(f"Scoring on up to {limit:,} examples of each test split ...\n", flush=True)
    results = [Evaluation(each, dataset, limit=limit).run(progress=True)[0] for each in agents]
    notes = [_THE_AGENTS] if len(agents) > 1 else []
    if dataset.source["dataset"] == "compositional":
        notes += _add_split_i(agents, results, limit)
    print_with_notes(_score_table(agents, results, notes))

    performer = NamedAgent(_SHOWN_BY_DEFAULT) if len(agents) > 1 else agents[0]
    policy = performer.open(dataset)
    print(printable(f"{performer.title} at work:"))
    if save is None and not has_display():
        save = _unused_gif_path()

    def episode(number: int) -> Any:
        return panels_of([performer], [policy], shown[number % len(shown)], save)

    show_episodes(episode, save, len(shown))
    if has_extra("agents"):
        print(_NEXT_STEPS)
