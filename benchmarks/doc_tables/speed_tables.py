"""docs/speed.md."""

import json

from doc_tables.sources import (
    RESULTS,
)
from gscan_env.utils.tables import TextTable as Table


def _speed_jobs():
    return json.loads((RESULTS / "speed.json").read_text())["jobs"]


def speed():
    jobs = _speed_jobs()
    single, batch, made, read, oracle, step = (
        jobs[name] for name in ("single", "batched", "generate", "read", "oracle", "training")
    )
    first, scoring = jobs["first_use"], jobs["scoring"]
    rows = [
        [
            "the first environment and step",
            f"{first['seconds']:.1f} s with empty caches, then {first['again']:.1f} s",
            f"{first['ratio']:.0f} x CartPole's",
        ],
        [
            "one environment",
            f"{single['steps_a_second']:,} steps a second",
            f"{single['ratio']} x CartPole",
        ],
        [
            "1,024 environments",
            f"{batch['steps_a_second']['1024']['grid_6'] / 1e6:.1f} million steps a second",
            f"{batch['ratio_to_cartpole']} x vectorised CartPole; "
            f"{batch['ratio_to_copying']} x copying the observations",
        ],
        [
            "generating the compositional set",
            f"{made['seconds']:.1f} s, {made['peak_mb']} MB",
            f"{made['cartpole_steps']:,} CartPole steps",
        ],
        [
            f"reading a dataset.txt of {read['file_mb']:,} MB",
            f"{read['seconds']:.0f} s, {read['peak_mb']} MB; "
            f"{read['reopen_seconds']:.2f} s from the cache",
            f"a byte takes {read['per_byte_over_json_load']} x as long as in json.load, "
            f"and {read['per_byte_over_a_tenth']} x as long as in a tenth of the file",
        ],
        [
            "the oracle on all of A to H",
            f"{oracle['seconds']:.1f} s",
            f"{oracle['cartpole_steps']:,} CartPole steps",
        ],
    ]
    pixels, endless = jobs["pixels"], jobs["endless"]
    for key, name in (("one", "one environment"), ("batch_256", "256 environments")):
        minigrid, cartpole = pixels[f"{key}_to_minigrid"], pixels[f"{key}_to_cartpole"]
        ratios = f"{minigrid:.0f} x Minigrid; {cartpole} x one CartPole"
        rows.append(
            [f"pixels, {name}", f"{pixels['steps_a_second'][key]:,} steps a second", ratios]
        )
    rate = f"{endless['steps_a_second']['endless'] / 1e6:.1f} million steps a second"
    rows.append(["endless scenes, 1,024 environments", rate, f"{endless['ratio']} x stored scenes"])
    for name, each in jobs["relations"].items():
        measured = f"{each['seconds']:.1f} s, {each['peak_mb']} MB"
        rows.append([f"generating {name}", measured, f"{each['cartpole_steps']:,} CartPole steps"])
    for recipe, each in step.items():
        rows.append(
            [
                f"the baseline's loss and gradients, {recipe} recipe",
                f"{each['fused']:,} examples a second",
                f"{each['ratio']} x the plain decoder",
            ]
        )
    beside = f"{scoring['ratio']} x as fast as the plain decoder"
    rows.append(["the baseline on all of A to H", f"{scoring['seconds']} s", beside])
    return Table("", ["job", "measured", "beside its yardstick"], rows)


def batched():
    batch = _speed_jobs()["batched"]
    names = {
        "grid_6": "gSCAN 6x6",
        "in_place_6": "with copy=False",
        "grid_12": "gSCAN 12x12",
        "cartpole": "CartPole",
        "copying_6": "copying 6x6 observations",
        "envpool": "EnvPool BabyAI",
    }
    rows = [
        [f"{int(count):,}", *(f"{row[key] / 1e3:,.0f}" if key in row else "" for key in names)]
        for count, row in batch["steps_a_second"].items()
    ]
    for row in rows:
        row.append(
            f"{batch['minigrid'] / 1e3:,.1f}" if "minigrid" in batch and row is rows[0] else ""
        )
    return Table("", ["environments", *names.values(), "Minigrid BabyAI"], rows)
