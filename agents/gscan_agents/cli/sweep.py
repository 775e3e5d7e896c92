"""`gscan sweep`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents.experiments.sweeps.plan import SlurmOptions, read_sweep
from gscan_agents.experiments.sweeps.runner import run_sweep
from gscan_agents.experiments.sweeps.staleness import stale_places
from gscan_agents.terminal.printing import print_table
from gscan_env.utils.errors import GscanError, warn_if_ignored


def _print_plan(jobs: list[Any]) -> None:
    """List the runs of a sweep with their states, and estimate the training time that is left."""
    stale = stale_places(jobs)
    rows, minutes_left = [], []
    for job in jobs:
        reasons = list(stale[job.name].values())
        state = f"stale: it {reasons[0]}" if reasons else job.state()
        minutes = job.likely_minutes()
        rows.append([job.name, job.kind, state, minutes])
        if state != "finished":
            minutes_left.append(minutes)
    print_table(["run", "kind", "state", "likely minutes"], rows, left=3)

    known = [minutes for minutes in minutes_left if minutes is not None]
    if known:
        print(f"Training is likely to take {sum(known):,.0f} core-minutes, without the scoring.")
    if len(known) < len(minutes_left):
        print(f"There is no estimate for {minutes_left.count(None)} of the runs.")


def _print_now(line: str) -> None:
    print(line, flush=True)


def sweep(
    file: Annotated[Path, Argument(help="A TOML file that lists the runs. See demos/sweeps/.")],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the file and list its runs, but start none.")
    ] = False,
    jobs: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="How many runs work at a time. On a CPU, the default is one a core.",
        ),
    ] = None,
    slurm: Annotated[
        bool, Option("--slurm", help="Submit the runs to Slurm, and wait for them.")
    ] = False,
    only: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Only the runs whose names match a pattern, such as 'mod*'."),
    ] = None,
    redo: Annotated[
        bool,
        Option("--redo", help="Move aside the runs that no longer match the file, and redo them."),
    ] = False,
) -> None:
    """Train and evaluate many runs, as a file lists them.

    Finished runs are skipped, and interrupted ones are resumed.
    """
    plan = read_sweep(file).only(only or [])
    if dry_run:
        ignored = {"--jobs": jobs, "--slurm": slurm, "--redo": redo}
        warn_if_ignored("--dry-run starts nothing", ignored)
        _print_plan(plan.jobs)
        return
    if not slurm:
        warn_if_ignored("it is for --slurm", {"the table [slurm]": plan.slurm != SlurmOptions()})

    failures = run_sweep(plan, jobs, slurm, redo, _print_now)
    if failures:
        listed = "".join(f"\n  {name}: {reason}" for name, reason in failures.items())
        raise GscanError(f"{len(failures)} of {len(plan.jobs)} runs failed:{listed}")
    print(f"All {len(plan.jobs)} runs are finished. Results are in {plan.results}")
