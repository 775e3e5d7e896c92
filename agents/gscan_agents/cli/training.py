"""`gscan train` and `gscan sweep`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents import training
from gscan_agents.cli import options
from gscan_agents.cli.output import print_table
from gscan_agents.kinds import KINDS
from gscan_agents.runs import shipped_models
from gscan_agents.sweeps.plan import read_sweep
from gscan_agents.sweeps.runner import run_sweep
from gscan_env.errors import GscanError


@options.with_data_options
def train(
    kind: Annotated[str, Argument(help=", ".join(KINDS))],
    out: Annotated[Path, Option(help="The run folder. A run that is there is resumed.")],
    recipe: Annotated[str | None, Option(help="cpu (the default) or paper.")] = None,
    seed: Annotated[int | None, Option(help="The training seed; by default 0.")] = None,
    minutes: Annotated[
        float | None, Option(help="Train this long, in place of the recipe's steps.")
    ] = None,
    steps: Annotated[int | None, Option(help="Train this many steps; exactly repeatable.")] = None,
    setting: Annotated[
        list[str] | None, Option("--set", help="NAME=VALUE changes one setting of the recipe.")
    ] = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    *,
    data: dict[str, Any],
) -> None:
    """Train an agent, keeping the model that is best on dev. Stop it at any time."""
    given = {"seed": seed, "minutes": minutes, "steps": steps}
    settings = options.pairs(setting, "--set") | {k: v for k, v in given.items() if v is not None}
    run = training.train_with(kind, out, recipe, data, settings, device, threads, progress=True)
    done, folder = run.progress, f"./{out}" if str(out) in shipped_models() else str(out)
    print(
        f"{kind}, {run.parameters:,} parameters: {done.step:,} steps in "
        f"{done.seconds / 60:.1f} minutes.\n"
        f"Best exact match on dev: {done.best_dev:.2f}, at step {done.best_step:,}.\n"
        f"Next: gscan evaluate {shlex.quote(folder)}"
    )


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
) -> None:
    """Train and evaluate a grid of runs. Finished ones are skipped, interrupted ones resumed."""
    plan = read_sweep(file).only(only or [])
    if dry_run:
        print_table(
            ["run", "kind", "state"], ([j.name, j.kind, j.state()] for j in plan.jobs), left=3
        )
        return
    failures = run_sweep(plan, jobs, slurm, lambda line: print(line, flush=True))
    if failures:
        listed = "".join(f"\n  {name}: {reason}" for name, reason in failures.items())
        raise GscanError(f"{len(failures)} of {len(plan.jobs)} runs failed:{listed}")
    print(f"All {len(plan.jobs)} runs are finished. Results are in {plan.results}")
