"""`gscan train` and `gscan sweep`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents.experiments.sweeps.plan import SlurmOptions, read_sweep
from gscan_agents.experiments.sweeps.runner import run_sweep, stale_places
from gscan_agents.lookup.kinds import DEFAULT_RECIPE
from gscan_agents.lookup.registry import kinds, shipped_models
from gscan_agents.runs.folder import open_run
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_table, printable
from gscan_agents.training.flags import command_line
from gscan_agents.training.start import train_with
from gscan_env.utils.errors import GscanError, warn_of_idle
from gscan_env.utils.extras import require_extra

Kind = Annotated[
    str, Argument(help=f"{', '.join(kinds())}, or your own file.py:Name or module:Name.")
]
Settings = Annotated[
    list[str] | None, Option("--set", help="NAME=VALUE changes one setting of the recipe.")
]


@options.with_data_options
def train(
    kind: Kind,
    out: Annotated[Path, Option(help="The run folder. A run that is there is resumed.")],
    recipe: Annotated[str | None, Option(help="Such as cpu (the default) or paper.")] = None,
    seed: Annotated[int | None, Option(help="The training seed; by default 0.")] = None,
    minutes: Annotated[
        float | None, Option(help="Train this long, in place of the recipe's steps.")
    ] = None,
    steps: Annotated[int | None, Option(help="Train this many steps; exactly repeatable.")] = None,
    setting: Settings = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    *,
    data: dict[str, Any],
) -> None:
    """Train an agent, keeping the model that is best on dev. Stop it at any time."""
    given = {"seed": seed, "minutes": minutes, "steps": steps}
    settings = options.pairs(setting, "--set")
    for name, value in given.items():
        if value is not None:
            warn_of_idle(f"--{name} is given", {f"--set {name}": name in settings})
            settings[name] = value
    run = train_with(kind, out, recipe, data, settings, device, threads, progress=True, tell=print)
    done, folder = run.progress, f"./{out}" if str(out) in shipped_models() else str(out)
    print(
        f"{kind}, {run.parameters:,} parameters: {done.step:,} steps in "
        f"{done.seconds / 60:.1f} minutes.\n"
        f"Best exact match on dev: {done.best_dev:.2f}, at step {done.best_step:,}.\n"
        f"Next: gscan evaluate {command_line([folder])}"
    )


@options.with_data_options
def check(
    kind: Kind,
    recipe: Annotated[str, Option(help="Such as cpu or paper.")] = DEFAULT_RECIPE,
    setting: Settings = None,
    *,
    data: dict[str, Any],
) -> None:
    """Try an agent for a few steps, and say what breaks the contract."""
    require_extra("agents", "gscan check")
    from gscan_agents.training.checks import check_with

    check_with(kind, recipe, data, options.pairs(setting, "--set"))
    print(f"{kind} keeps the contract.")


def sweep(
    file: Annotated[Path, Argument(help="A TOML file; see demos/sweeps/.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check the file and list its runs.")] = False,
    jobs: Annotated[
        int | None, Option(min=1, help="Runs at a time; by default one a core.")
    ] = None,
    slurm: Annotated[bool, Option("--slurm", help="Submit to Slurm, and wait.")] = False,
    only: Annotated[
        list[str] | None, Option(help="Run just the names that match, as in 'mod*'.")
    ] = None,
    redo: Annotated[
        bool, Option("--redo", help="Set aside what the file no longer asks for, and run it again.")
    ] = False,
) -> None:
    """Train and evaluate a grid of runs. Finished ones are skipped, interrupted ones resumed."""
    plan = read_sweep(file).only(only or [])
    if dry_run:
        warn_of_idle("--dry-run starts nothing", {"--jobs": jobs, "--slurm": slurm, "--redo": redo})
        stale = stale_places(plan.jobs)
        states = {k: "".join(f"stale: it {r}" for r in [*v.values()][:1]) for k, v in stale.items()}
        rows = [
            [j.name, j.kind, states[j.name] or j.state(), j.likely_minutes()] for j in plan.jobs
        ]
        print_table(["run", "kind", "state", "likely minutes"], rows, left=3)
        left: Any = [row[3] for row in rows if row[2] != "finished"]
        print(
            f"Training is likely to take {sum(filter(None, left)):,.0f} core-minutes, besides "
            f"scoring and {left.count(None)} runs whose cost is not known."
        )
        return
    warn_of_idle(
        "it is for --slurm", {"the table [slurm]": not slurm and plan.slurm != SlurmOptions()}
    )
    failures = run_sweep(plan, jobs, slurm, redo, lambda line: print(line, flush=True))
    if failures:
        listed = "".join(f"\n  {name}: {reason}" for name, reason in failures.items())
        raise GscanError(f"{len(failures)} of {len(plan.jobs)} runs failed:{listed}")
    print(f"All {len(plan.jobs)} runs are finished. Results are in {plan.results}")


def explain(agent: options.AgentName, code: options.Code = None) -> None:
    """Print what each word has come to mean to a trained agent."""
    if not (text := open_run(agent, code).best_model().explain()):
        raise GscanError(f"{agent} holds no rules to print; give a composer or an inducer")
    print(printable(text))
