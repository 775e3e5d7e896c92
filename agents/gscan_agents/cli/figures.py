"""`gscan endings` and `gscan paths`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import shown_split
from gscan_agents.terminal import options
from gscan_env import Result, plot_endings, plot_paths, roll_out, save_figure
from gscan_env.utils.errors import warn_of_idle


def _command(plot: Callable[..., Any], name: str, text: str) -> Callable[..., None]:
    def command(
        agent: Annotated[str, Argument(help="An agent, as gscan evaluate takes it, or a result.")],
        save: Annotated[Path, Option(help="A .png, .svg or .pdf.")] = Path(f"{name}.pdf"),
        split: options.Split = None,
        limit: options.Limit = None,
        filter: options.Filter = None,
        setting: options.FactorySettings = None,
        observation: options.Observation = None,
        code: options.Code = None,
        device: options.Device = "cpu",
        force: options.Force = False,
        *,
        data: dict[str, Any],
    ) -> None:
        if agent.lower().endswith(".json"):
            given = {"limit": limit, "filter": filter, "set": setting, "observation": observation}
            given |= {"code": code, "device": device != "cpu", **dict.fromkeys(data, True)}
            warn_of_idle(
                "a result is drawn as it was scored", {f"--{k}": v for k, v in given.items()}
            )
            check_outputs([picture_output(save)], [agent], force)
            result = Result.read(agent)
            figure = plot(result, split, result.label)
        else:
            named = NamedAgent(agent, code, options.pairs(setting, "--set"), observation, device)
            named.warn_of_idle_options(samples=True)
            spec = named.data_spec(data, [split] if split else [])
            inputs = [*named.files, *options.data_files(data, spec)]
            check_outputs([picture_output(save)], inputs, force)
            dataset = spec.load()
            examples = shown_split(dataset, split).filter(**options.pairs(filter, "--filter"))
            with named.policy(dataset) as policy:
                rollouts = roll_out(policy, examples.sample(limit), observation=observation)
            figure = plot(rollouts, title=named.title)
        save_figure(figure, save)
        print(f"Saved {save}")

    command.__name__, command.__doc__ = name, text
    return options.with_data_options(command)


endings = _command(plot_endings, "endings", "Draw where an agent ends up, over a whole split.")
paths = _command(plot_paths, "paths", "Draw many of an agent's paths on one split.")
