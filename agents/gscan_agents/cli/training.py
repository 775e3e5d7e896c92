"""`gscan train`, `gscan check` and `gscan explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents.lookup.kinds import DEFAULT_RECIPE
from gscan_agents.lookup.registry import kinds, shipped_models
from gscan_agents.runs.folder import open_run
from gscan_agents.terminal import options
from gscan_agents.training.flags import command_line
from gscan_agents.training.start import train_with
from gscan_env.utils.errors import GscanError, warn_if_ignored
from gscan_env.utils.extras import require_extra
from gscan_env.utils.plain_text import printable

Kind = Annotated[
    str,
    Argument(help=f"What to train: {', '.join(kinds())}, or your own file.py:Name or module:Name."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change one setting of the recipe."),
]
_RECIPE_HELP = f"A named group of settings, such as {DEFAULT_RECIPE} or paper."


@options.with_data_options
def train(
    kind: Kind,
    out: Annotated[
        Path,
        Option(
            metavar="PATH",
            help="The folder for the run. If it holds a run already, that is resumed.",
        ),
    ],
    recipe: Annotated[
        str | None, Option(metavar="TEXT", help=f"{_RECIPE_HELP} The default is {DEFAULT_RECIPE}.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="The training seed. The default is 0.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(
            metavar="NUMBER", help="Train for this long, in place of the recipe's number of steps."
        ),
    ] = None,
    steps: Annotated[
        int | None,
        Option(
            metavar="N", help="Train for this many steps. Unlike --minutes, this is repeatable."
        ),
    ] = None,
    setting: Settings = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    *,
    data: dict[str, Any],
) -> None:
    """Train an agent, and keep the checkpoint that is best on dev.

    You can stop it at any time, and resume it with the same command.
    """
    settings = options.pairs(setting, "--set")
    for name, value in {"seed": seed, "minutes": minutes, "steps": steps}.items():
        if value is not None:
            warn_if_ignored(f"--{name} is given", {f"--set {name}": name in settings})
            settings[name] = value

    run = train_with(kind, out, recipe, data, settings, device, threads, progress=True, tell=print)

    progress = run.progress
    # A bare "composer" would name the shipped model, and not this folder.
    folder = f"./{out}" if str(out) in shipped_models() else str(out)
    print(
        f"{kind}, {run.parameters:,} parameters: {progress.step:,} steps in "
        f"{progress.seconds / 60:.1f} minutes.\n"
        f"Best exact match on dev: {progress.best_dev:.2f}, at step {progress.best_step:,}.\n"
        f"Next: gscan evaluate {command_line([folder])}"
    )


@options.with_data_options
def check(
    kind: Kind,
    recipe: Annotated[str, Option(metavar="TEXT", help=_RECIPE_HELP)] = DEFAULT_RECIPE,
    setting: Settings = None,
    *,
    data: dict[str, Any],
) -> None:
    """Train an agent for a few steps, to find mistakes in its code."""
    require_extra("agents", "gscan check")
    from gscan_agents.training.checks import check_with  # This imports torch.

    check_with(kind, recipe, data, options.pairs(setting, "--set"))
    print(f"{kind} passed every check.")


def explain(
    agent: Annotated[str, Argument(help="A shipped model, or the folder of a run.")],
    code: options.Code = None,
) -> None:
    """Print what a trained agent has learned that each word means."""
    text = open_run(agent, code).best_model().explain()
    if not text:
        raise GscanError(f"{agent} has no rules to print. Give a composer or an inducer")
    print(printable(text))
