"""`gscan endings` and `gscan paths`, which draw what an agent does over a whole split."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents.cli.levels import LevelName, Setup
from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import shown_split
from gscan_agents.terminal import options
from gscan_env import Result, plot_endings, plot_paths, roll_out, save_figure
from gscan_env.utils.errors import warn_if_ignored

AgentOrResult = Annotated[
    str, Argument(help="An agent, as gscan evaluate takes it, or the .json file of a result.")
]
Save = Annotated[Path, Option(metavar="PATH", help="The file to write: .png, .svg or .pdf.")]


@dataclass(frozen=True)
class _Drawing:
    """The options of either command."""

    agent: str
    save: Path
    split: str | None
    limit: int | None
    filter: list[str] | None
    level: str | None
    setting: list[str] | None
    observation: str | None
    code: str | None
    device: str
    force: bool
    data: dict[str, Any]

    def draw(self, plot: Callable[..., Any]) -> None:
        """Draw the figure with `plot`, and save it."""
        if self.agent.lower().endswith(".json"):
            figure = self._plot_result(plot)
        else:
            figure = self._plot_agent(plot)
        save_figure(figure, self.save)
        print(f"Saved {self.save}")

    def _plot_result(self, plot: Callable[..., Any]) -> Any:
        """Draw the episodes that a result has stored."""
        for_an_agent = {
            "--limit": self.limit,
            "--filter": self.filter,
            "--level": self.level,
            "--set": self.setting,
            "--observation": self.observation,
            "--code": self.code,
            "--device": self.device != "cpu",
        }
        for_an_agent |= dict.fromkeys(options.data_option_flags(self.data), True)
        warn_if_ignored("a result is drawn as it was scored", for_an_agent)
        check_outputs([picture_output(self.save)], [self.agent], self.force)

        result = Result.read(self.agent)
        return plot(result, self.split, result.label)

    def _plot_agent(self, plot: Callable[..., Any]) -> Any:
        """Run an agent on the split, and draw its episodes."""
        settings = options.pairs(self.setting, "--set")
        agent = NamedAgent(self.agent, self.code, settings, self.observation, self.device)
        agent.warn_of_ignored_options(samples=True)
        setup = Setup.of(self.level, view=None, view_size=None)
        data = setup.data | self.data
        spec = agent.data_spec(data, [self.split] if self.split else [])
        inputs = [*agent.files, *options.data_files(data, spec)]
        check_outputs([picture_output(self.save)], inputs, self.force)

        dataset = spec.load()
        conditions = setup.filter | options.pairs(self.filter, "--filter")
        examples = shown_split(dataset, self.split).filter(**conditions).sample(self.limit)
        with agent.policy(dataset) as policy:
            rollouts = roll_out(policy, examples, **setup.shown_to(agent))
        return plot(rollouts, title=agent.title)


@options.with_data_options
def endings(
    agent: AgentOrResult,
    save: Save = Path("endings.pdf"),
    split: options.Split = None,
    limit: options.Limit = None,
    filter: options.Filter = None,
    level: LevelName = None,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Draw the cells in which an agent ends up, over a whole split."""
    drawing = _Drawing(
        agent, save, split, limit, filter, level, setting, observation, code, device, force, data
    )
    drawing.draw(plot_endings)


@options.with_data_options
def paths(
    agent: AgentOrResult,
    save: Save = Path("paths.pdf"),
    split: options.Split = None,
    limit: options.Limit = None,
    filter: options.Filter = None,
    level: LevelName = None,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Draw many of an agent's paths on one split."""
    drawing = _Drawing(
        agent, save, split, limit, filter, level, setting, observation, code, device, force, data
    )
    drawing.draw(plot_paths)
