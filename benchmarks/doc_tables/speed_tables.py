"""The tables of docs/results/speed.md."""

import json

from doc_tables.sources import RESULTS, groups
from gscan_agents.lookup.kinds import find_kind
from gscan_env.utils.tables import TextTable as Table

_HEADER = ["job", "measured", "beside its yardstick"]
_WORLDS = {"largest": "no walls", "4 walls": "4 walls", "12 walls": "12 walls"}


def _jobs():
    return json.loads((RESULTS / "speed.json").read_text())["jobs"]


def _rate(steps):
    if steps >= 1e6:
        return f"{steps / 1e6:.1f} million steps a second"
    return f"{round(steps, -3):,} steps a second"


def _cost(job):
    return f"{job['seconds']:.1f} s, {job['peak_mb']} MB"


def starting_speed():
    """Return the table of how long a new process takes."""
    job = _jobs()["first_use"]
    measured = [
        ("the first step, with empty caches", job["seconds"], job["ratio"]),
        ("the first step, later", job["again"], job["again_ratio"]),
        ("`gscan --help`", job["help"], job["help_ratio"]),
    ]
    rows = [[name, f"{seconds} s", f"{ratio} x as long"] for name, seconds, ratio in measured]
    return Table("", _HEADER, rows)


def stepping_speed():
    """Return the table of the environments' rates."""
    jobs = _jobs()
    single, batch, endless = jobs["single"], jobs["batched"], jobs["endless"]
    rows = [
        ["one environment", _rate(single["steps_a_second"]), f"{single['ratio']} x CartPole"],
        [
            "1,024 environments",
            _rate(batch["steps_a_second"]["1024"]["grid_6"]),
            f"{batch['ratio_to_cartpole']} x vectorised CartPole; "
            f"{batch['ratio_to_copying']} x copying the observations",
        ],
        [
            "endless scenes, 1,024",
            _rate(endless["steps_a_second"]["endless"]),
            f"{endless['ratio']} x stored scenes",
        ],
    ]

    def add(name, job, yardstick):
        rows.append([name, _rate(job["steps_a_second"]), f"{job['ratio']} x {yardstick}"])

    add("`SameStep`, 1,024", jobs["libraries"]["same_step"], "`NextStep`")
    add("`GscanVecEnv`, 256", jobs["libraries"]["sb3"], "`NextStep`")
    add("egocentric, 1,024", jobs["egocentric"]["grid"], "copying the observations")
    add("egocentric pixels, 256", jobs["egocentric"]["pixels"], "copying the observations")

    pixels, sizes = jobs["pixels"], jobs["pixel_sizes"]
    for key, count in (("one", "one environment"), ("batch_256", "256")):
        beside = f"{pixels[f'{key}_to_minigrid']:.0f} x Minigrid"
        rows.append([f"pixels, {count}", _rate(pixels["steps_a_second"][key]), beside])
        add(f"pixels at size {sizes['side']}, {count}", sizes[key], "the default size")
    return Table("", _HEADER, rows)


def batched():
    """Return the table of rates by the size of the batch."""
    batch = _jobs()["batched"]
    names = {
        "grid_6": "gSCAN 6x6",
        "in_place_6": "with copy=False",
        "grid_12": "gSCAN 12x12",
        "cartpole": "CartPole",
        "copying_6": "copying 6x6 observations",
        "envpool": "EnvPool BabyAI",
    }
    rows = []
    for count, rates in batch["steps_a_second"].items():
        minigrid = f"{batch['minigrid'] / 1e3:,.1f}" if count == "1" else ""
        rows.append([f"{int(count):,}", *(f"{rates[key] / 1e3:,.0f}" for key in names), minigrid])
    return Table("", ["environments", *names.values(), "Minigrid BabyAI"], rows)


def data_speed():
    """Return the table of generating and reading datasets."""
    jobs = _jobs()
    generated = {"the compositional set": jobs["generate"], **jobs["relations"]}
    rows = [
        [f"generating {name}", _cost(job), f"{job['cartpole_steps']:,} CartPole steps"]
        for name, job in generated.items()
    ]
    read = jobs["read"]
    rows.append(
        [
            f"reading a dataset.txt of {read['file_mb']:,} MB",
            f"{_cost(read)}; {read['reopen_seconds']:.2f} s from the cache",
            f"a byte takes {read['per_byte_over_json_load']} x as long as in json.load",
        ]
    )
    return Table("", _HEADER, rows)


def own_world_speed():
    """Return the table of the largest worlds, as multiples of the official one."""
    jobs, rows = _jobs(), []
    for key, name in _WORLDS.items():
        generating, stepping = jobs["own_worlds"][key], jobs["own_world_steps"][key]
        ratios = generating["time_ratio"], generating["memory_ratio"], stepping["time_per_byte"]
        rows.append([name, *(f"{ratio} x" for ratio in ratios)])
    header = ["world", "time to generate", "memory to generate", "time to step, for each byte"]
    return Table("", header, rows)


def agent_speed():
    """Return the table of training and scoring."""
    jobs = _jobs()
    rows = [
        [
            f"the baseline's loss and gradients, {recipe} recipe",
            f"{job['fused']:,} examples a second",
            f"{job['ratio']} x the plain decoder",
        ]
        for recipe, job in jobs["training"].items()
    ]
    scoring, oracle = jobs["scoring"], jobs["oracle"]
    beside = f"{scoring['ratio']} x as fast as the plain decoder"
    rows.append(["the baseline on all of A to H", f"{scoring['seconds']} s", beside])
    beside = f"{oracle['cartpole_steps']:,} CartPole steps"
    rows.append(["the oracle on all of A to H", f"{oracle['seconds']:.1f} s", beside])
    return Table("", _HEADER, rows)


def _seconds_to_95(job, name):
    """Return the median time with its range, and say how many seeds never got there."""
    runs = job["runs"][name]
    times = [run["passed"]["95"]["seconds"] for run in runs if "95" in run["passed"]]
    spread = f"{min(times):.0f} to {max(times):.0f}"
    if len(times) < len(runs):
        spread += f"; not reached by {len(runs) - len(times)} of {len(runs)}"
    return f"{job['medians'][name]['seconds_to_95']:.0f} ({spread})"


def learning_speed():
    """Return the table of our PPO beside Stable-Baselines3's."""
    job = _jobs()["learning"]
    ours, sb3 = job["medians"]["ours"], job["medians"]["sb3"]
    rates = [f"{round(each['actions_a_second'], -3):,}" for each in (ours, sb3)]
    seconds = [_seconds_to_95(job, name) for name in ("ours", "sb3")]
    rows = [
        ["actions a second", *rates, f"{job['rate_ratio']} x"],
        ["seconds until 95% are obeyed", *seconds, f"{job['time_ratio']} x"],
    ]
    on_walks = job["medians"]["ours_on_walks"]
    remark = (
        f"Our PPO obeys 99% after {round(ours['episodes_to_99'], -3):,} episodes. On the easier "
        f"gSCAN-Walk-v0, it needs {round(on_walks['episodes_to_99'], -3):,}."
    )
    return Table("", ["", "our PPO", "Stable-Baselines3's", "ratio"], rows, [remark])


def paper_recipes_on_a_gpu():
    """Return the table of how long the `paper` recipes take, projected from one minute of each."""
    rows = []
    for runs in groups("paper-timing"):
        training = runs.first.training
        step_seconds = training.progress.seconds / training.progress.step
        steps = find_kind(training.kind).config(training.recipe, {}).steps
        hours = steps * step_seconds / 3600
        rows.append([training.kind, f"{1000 * step_seconds:.0f}", f"{steps:,}", f"{hours:.0f}"])
    header = ["kind", "milliseconds a step", "steps in the recipe", "hours in all, projected"]
    return Table("", header, rows, [f"{training.hardware}."])
