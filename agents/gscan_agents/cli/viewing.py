"""`gscan watch` and `gscan play`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Option

from gscan_agents.cli.browsing import MOST_EPISODES, examples_to_show, failed_examples
from gscan_agents.cli.levels import LevelName, Setup
from gscan_agents.cli.showing import Save, is_strip, panels_of, report, show_episodes
from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import shown_split
from gscan_agents.terminal import options
from gscan_env import GscanEnv
from gscan_env.evaluation.failures import FAILURE_KINDS
from gscan_env.figures.strip import MOMENTS, MOST_MOMENTS
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.utils.errors import GscanError, unknown, warn_if_ignored

if TYPE_CHECKING:
    from gscan_env.rendering.watching import Panels

Index = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Start with the example at this position in the split."),
]
OtherAgents = Annotated[list[str] | None, Argument(help="More agents, to show side by side.")]
Episodes = Annotated[
    int, Option(min=1, max=MOST_EPISODES, metavar="N", help="The number of episodes in a GIF.")
]
Failures = Annotated[
    bool,
    Option(
        "--failures",
        help='Show only what the first agent gets wrong. You may add a kind, as in "wrong route".',
    ),
]
Moments = Annotated[
    int, Option(min=1, max=MOST_MOMENTS, metavar="N", help="The number of moments in a figure.")
]
Attention = Annotated[
    bool | None,
    Option(
        "--attention/--no-attention",
        help="Highlight what the model attends to. The attention agents do so by default.",
        show_default=False,
    ),
]
Fps = Annotated[
    float, Option(min=0.1, max=50, metavar="NUMBER", help="The number of actions a second.")
]


@options.with_data_options
def watch(
    agent: options.AgentName,
    others: OtherAgents = None,
    split: options.Split = None,
    index: Index = None,
    filter: options.Filter = None,
    level: LevelName = None,
    view: options.View = None,
    view_size: options.ViewSize = None,
    save: Save = None,
    episodes: Episodes = 1,
    failures: Failures = False,
    moments: Moments = MOMENTS,
    attention: Attention = None,
    fps: Fps = RENDER_FPS,
    beam: options.Beam = 1,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Show agents side by side, or one agent beside the expert.

    By default the data is the first trained agent's, and the split is its first test split.
    """
    names = [agent, *(others or ())]
    kinds: list[str] = []
    if failures:
        names, kinds = _names_and_kinds(names)
    given = NamedAgent(agent, code, options.pairs(setting, "--set"), observation, device, beam=beam)
    agents = _each_with_its_options(names, given)

    setup = Setup.of(level, view, view_size)
    data = setup.data | data
    first_trained = next((each for each in agents if each.run), given)
    spec = first_trained.data_spec(data, [split] if split else [])
    inputs = [file for each in agents for file in each.files] + options.data_files(data, spec)
    check_outputs([picture_output(save, may_be_gif=True)], inputs, force)
    for each in agents:
        each.warn_of_ignored_options(samples=False)
    _warn_of_unused_options(save, episodes, moments, fps)

    dataset = spec.load()
    conditions = setup.filter | options.pairs(filter, "--filter")
    shown = examples_to_show(shown_split(dataset, split), conditions, index)
    with ExitStack() as stack:
        policies = [stack.enter_context(each.policy(dataset)) for each in agents]
        if failures:
            shown = failed_examples(agents[0], policies[0], shown, kinds, setup)

        def episode(number: int) -> "Panels":
            one = shown[np.array([number % len(shown)])]
            return panels_of(agents, policies, one, save, attention, setup)

        show_episodes(episode, save, min(episodes, len(shown)), fps, moments)


@options.with_data_options
def play(
    split: options.Split = None,
    index: Index = None,
    filter: options.Filter = None,
    level: LevelName = None,
    view: options.View = None,
    view_size: options.ViewSize = None,
    *,
    data: dict[str, Any],
) -> None:
    """Steer the agent by keyboard. The window explains each command, and corrects mistakes."""
    from gscan_env.rendering import playing, window  # They import pygame.

    if not window.has_display():
        raise GscanError(
            "there is no display to open a window on; try gscan watch oracle --save FILE.gif"
        )
    setup = Setup.of(level, view, view_size)
    dataset = NamedAgent("oracle").data_spec(setup.data | data, [split] if split else []).load()
    conditions = setup.filter | options.pairs(filter, "--filter")
    shown = examples_to_show(shown_split(dataset, split), conditions, index)

    env = GscanEnv(dataset=shown, reward=setup.reward, view=setup.view, view_size=setup.view_size)
    print(f"Keys: {playing.PLAY_KEYS}", flush=True)
    playing.play(env, report)


def _names_and_kinds(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Tell the agents' names from the kinds of failure, which follow `--failures` among them."""
    first_words = tuple(kind.split()[0] + " " for kind in FAILURE_KINDS)
    names, kinds = [arguments[0]], []
    for argument in arguments[1:]:
        if argument in FAILURE_KINDS:
            kinds.append(argument)
        elif argument.startswith(first_words):
            raise GscanError(unknown("kind of failure", argument, FAILURE_KINDS))
        else:
            names.append(argument)
    return names, kinds


def _each_with_its_options(names: Sequence[str], given: NamedAgent) -> list[NamedAgent]:
    """Return an agent for each name, with those options of `given` that it can use.

    An option that no agent can use stays with all of them, so that they report it.
    """
    plain_agents = [NamedAgent(name, given.code) for name in names]
    any_has_factory = any(each.factory for each in plain_agents)
    any_is_trained = any(each.run for each in plain_agents)

    agents = []
    for plain in plain_agents:
        agent = replace(given, name=plain.name)
        if any_has_factory and not plain.factory:
            agent = replace(agent, settings={}, observation=None)
        if any_is_trained and not plain.run:
            agent = replace(agent, code=None, device="cpu", beam=1)
        agents.append(agent)
    return agents


def _warn_of_unused_options(save: Path | None, episodes: int, moments: int, fps: float) -> None:
    if is_strip(save):
        warn_if_ignored("a figure does not move", {"--fps": fps != RENDER_FPS})
    else:
        warn_if_ignored("it is for a .png, .svg or .pdf", {"--moments": moments != MOMENTS})
    if save is None or is_strip(save):
        warn_if_ignored("it is for a GIF", {"--episodes": episodes > 1})
