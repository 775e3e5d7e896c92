"""`gscan watch` and `gscan play`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Option

from gscan_agents.cli.showing import Save, is_strip, panels_of, report, show_episodes
from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import shown_split
from gscan_agents.terminal import options
from gscan_env import Dataset, Examples, GscanEnv, Policy, roll_out
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.policy import BATCH_SIZE
from gscan_env.figures.strip import MOMENTS
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.utils.errors import GscanError, unknown, warn_of_idle, whole_number
from gscan_env.utils.progress import progress_bar

if TYPE_CHECKING:
    from gscan_env.rendering.viewer import Panels

Index = Annotated[int, Option(min=0, help="The example's position in the split.")]
_MOST_EPISODES = 100


def _examples(dataset: Dataset, split: str | None, index: int) -> Examples:
    examples = shown_split(dataset, split)
    whole_number(f"the index in {examples.name}", index, 0, len(examples) - 1)
    return examples


def _failing(agent: NamedAgent, policy: Policy, examples: Examples, kinds: list[str]) -> Examples:
    """The first examples that an agent gets wrong in one of these ways."""
    wanted, found = [FAILURE_KINDS.index(kind) for kind in kinds or FAILURE_KINDS], []
    with progress_bar("looking for failures", len(examples)) as advance:
        for first in range(0, len(examples), BATCH_SIZE):
            part = examples[first : first + BATCH_SIZE]
            rollouts = roll_out(policy, part, observation=agent.observation, advance=advance)
            found += list(first + np.flatnonzero(np.isin(failure_kinds(rollouts), wanted)))
            if len(found) >= _MOST_EPISODES:
                break
    if not found:
        which = f" of the kind {' or '.join(kinds)}" * bool(kinds)
        raise GscanError(f"{agent.title} has no failure{which} on {examples.name}; try another")
    return examples[np.array(found)]


def _each_with_its_options(names: Sequence[str], given: NamedAgent) -> list[NamedAgent]:
    """Among several agents, an option goes to those that can use it, if there are any."""
    agents = [replace(given, name=name) for name in names]
    if any(NamedAgent(name).factory for name in names):
        agents = [
            a if NamedAgent(a.name).factory else replace(a, settings={}, observation=None)
            for a in agents
        ]
    if any(agent.run for agent in agents):
        agents = [a if a.run else replace(a, code=None, device="cpu", beam=1) for a in agents]
    return agents


@options.with_data_options
def watch(
    agent: options.AgentName,
    others: Annotated[list[str] | None, Argument(help="More agents, to show side by side.")] = None,
    split: options.Split = None,
    index: Index = 0,
    save: Save = None,
    episodes: Annotated[int, Option(min=1, max=_MOST_EPISODES, help="How many the GIF holds.")] = 1,
    failures: Annotated[
        bool,
        Option(
            "--failures",
            help='Only what the first agent gets wrong; add a kind, as in "wrong route".',
        ),
    ] = False,
    moments: Annotated[int, Option(min=1, max=8, help="How many a strip shows.")] = MOMENTS,
    attention: Annotated[
        bool, Option("--attention", help="Overlay the model's attention.")
    ] = False,
    fps: Annotated[float, Option(min=0.1, max=50, help="Actions a second.")] = RENDER_FPS,
    beam: options.Beam = 1,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Show agents side by side on one example, or one beside the expert.

    By default the data is the first trained agent's, and the split its first test split.
    """
    given = NamedAgent(agent, code, options.pairs(setting, "--set"), observation, device, beam=beam)
    kinds = [name for name in others or () if failures and name.startswith(("wrong ", "never "))]
    for kind in set(kinds) - set(FAILURE_KINDS):
        raise GscanError(unknown("kind of failure", kind, FAILURE_KINDS))
    agents = _each_with_its_options([agent, *(n for n in others or () if n not in kinds)], given)
    spec = next((a for a in agents if a.run), given).data_spec(data, [split] if split else [])
    inputs = [*(file for each in agents for file in each.files), *options.data_files(data, spec)]
    check_outputs([picture_output(save, film=True)], inputs, force)
    for each in agents:
        each.warn_of_idle_options(samples=False)
    warn_of_idle("it is not for a strip", {"--fps": fps != RENDER_FPS and is_strip(save)})
    warn_of_idle("it is for a strip", {"--moments": moments != MOMENTS and not is_strip(save)})
    warn_of_idle("it is for a GIF", {"--episodes": episodes > 1 and (not save or is_strip(save))})
    dataset = spec.load()
    examples = _examples(dataset, split, index)
    shown = examples[np.roll(np.arange(len(examples)), -index)]
    with ExitStack() as stack:
        policies = [stack.enter_context(each.policy(dataset)) for each in agents]
        if failures:
            shown = _failing(agents[0], policies[0], shown, kinds)

        def episode(offset: int) -> "Panels":
            return panels_of(
                agents, policies, shown[np.array([offset % len(shown)])], save, attention
            )

        show_episodes(episode, save, min(episodes, len(shown)), fps, moments)


@options.with_data_options
def play(split: options.Split = None, index: Index = 0, *, data: dict[str, Any]) -> None:
    """Steer the agent by keyboard."""
    from gscan_env.rendering import viewer, window

    dataset = NamedAgent("oracle").data_spec(data, [split] if split else []).load()
    examples = _examples(dataset, split, index)
    if not window.has_display():
        raise GscanError("there is no display to open a window on; try gscan watch --save FILE.gif")
    print(f"Keys: {viewer.PLAY_KEYS}", flush=True)
    viewer.play(GscanEnv(dataset=examples), index, report)
