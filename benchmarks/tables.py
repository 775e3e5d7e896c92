"""Rewrites the tables in the README and the docs, and with --figures the figures, from the results.

A table stands between `<!-- table NAME -->` and `<!-- end -->`, where NAME is a function here.
"""

import json
import re
import statistics
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from gscan_agents import open_run
from gscan_agents.experiments.groups import (
    Group,
    budget,
    grouped,
    read_results,
    sections_of,
    settings_of,
    spread,
)
from gscan_agents.experiments.report import charts
from gscan_agents.experiments.report.formats import to_markdown
from gscan_agents.experiments.report.tables import length_table, score_table
from gscan_agents.experiments.tabular import ReportTable as Table
from gscan_agents.training.registry import shipped_models
from gscan_env import CAPTION_LEVELS, TableSection, save_figure
from gscan_env.data.benchmark import benchmark_named

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "benchmarks/results"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PUBLISHED = benchmark_named().published
LETTERS = {split.name: split.letter for split in benchmark_named().splits if split.letter}
BASELINE, MOD_5, MOD_10, _, QIU, AUGMENTED = PUBLISHED
THESIS_MODELS = ("seq2seq", "modular-gru-5", "modular-gru-10")
G_AND_H = ("cautiously", "pull_spinning")


@cache
def groups(folder):
    return grouped(read_results(RESULTS / folder).values())


def group(folder, *labels):
    """The results with any of the labels, as one group even over several draws of the data."""
    members = [each for each in groups(folder) if each.label in labels]
    return Group(labels[0], [result for each in members for result in each.results])


def scores_of(folder, labels, published=()):
    return score_table(
        "", [group(folder, label) for label in labels], each_seed=False, published=published
    )


def headline():
    columns = {
        "seq2seq": group("thesis", "seq2seq"),
        "imitation": group("learning", "imitation"),
        "pipeline-augmented, k = 5": group("pipeline", "pipeline-augmented"),
        "inducer, k = 5": group("inducer", "inducer"),
    }
    on_length_set = columns | {
        "seq2seq": group("thesis", "length seq2seq"),
        "inducer, k = 5": group("inducer", "inducer-length"),
    }
    rows = []
    for split, letter in LETTERS.items():
        runs = on_length_set if letter == "I" else columns
        scores = [each.scores(split) for each in runs.values()]
        cells = [f"{statistics.mean(each):.1f}" if each else "" for each in scores]
        rows.append([f"{letter} {split}", PUBLISHED[BASELINE][split].split(" ±")[0], *cells])
    times = [budget(each.results).split(", ")[-1] for each in columns.values()]
    rows.append(["training for A to H, one core", "", *times])
    return Table("", ["exact match, %", "seq2seq, published", *columns], rows)


def published():
    rows = [[name, *scores.values()] for name, scores in PUBLISHED.items()]
    return Table("", ["", *LETTERS.values()], rows)


def shipped():
    rows = []
    for name in shipped_models():
        run = open_run(name)
        cells = [name, run.data["k"], run.settings["seed"], f"{run.progress.best_dev:.2f}"]
        rows.append([*map(str, cells), f"{run.parameters:,}" if run.parameters else "rules"])
    return Table("", ["name", "k", "seed", "dev", "parameters"], rows)


def thesis():
    own = [group("thesis", label) for label in (*THESIS_MODELS, "modular-gru-10-balanced")]
    return score_table("", own, published=[BASELINE, MOD_5, MOD_10])


def lengths():
    return length_table([group("thesis", f"length {label}") for label in THESIS_MODELS])


def routing():
    rows = []
    for label in (*THESIS_MODELS[1:], "modular-gru-10-balanced"):
        for result in group("thesis", label).results:
            (table,) = (each for each in sections_of(result) if isinstance(each, TableSection))
            rows.append([label, str(result.training_seed), *map(str, table.rows[0])])
    return Table("", ["agent", "seed", *table.header], rows)


def captions():
    return scores_of(
        "thesis", ["seq2seq-blind", *(f"blind captions={level}" for level in CAPTION_LEVELS)]
    )


def corners():
    rows = []
    for adverb, ending in (
        group("thesis", "seq2seq-blind").first["splits"]["red_squares"]["endings"].items()
    ):
        cells = ending["cells"]
        shares = [
            100 * cells[r][c] / sum(map(sum, cells))
            for r, c in ((0, 0), (0, -1), (-1, 0), (-1, -1))
        ]
        rows.append([adverb, *(f"{share:.1f}" for share in (*shares, ending["into_wall"]))])
    return Table(
        "",
        [
            "adverb",
            "ends top left",
            "top right",
            "bottom left",
            "bottom right",
            "walks into a wall",
        ],
        rows,
    )


def imitation():
    return scores_of("learning", ["imitation", "imitation-dagger", "imitation-without-pointing"])


def ppo():
    return scores_of("learning", ["ppo", "ppo-from-imitation", "ppo-blind", "random"])


def plain_walks():
    own = {name: group("learning", f"walks {name}") for name in ("ppo", "blind", "random")}
    count = own["ppo"].first["splits"]["random"]["examples"]
    rows = [
        [name.replace("blind", "ppo-blind"), spread(each.scores("random"))]
        for name, each in own.items()
    ]
    return Table("", ["agent", f"the {count:,} walks without an adverb in A"], rows)


def pipeline():
    return scores_of(
        "pipeline",
        ["baseline", "baseline-augmented", "pipeline", "pipeline-augmented"],
        [AUGMENTED],
    )


def pipeline_modules():
    results = group("pipeline", "pipeline-augmented").results
    splits = results[0]["splits"]

    def mean(name, split):
        scores = [result["splits"][split]["modules"][name]["exact_match"] for result in results]
        return f"{statistics.mean(scores):.2f}"

    rows = [
        [
            name,
            *(mean(name, s) for s in splits),
        ]
        for name in splits["random"]["modules"]
    ]
    return Table("", ["on true inputs", *(LETTERS[split] for split in splits)], rows)


def augmentation_series(folder):
    (series,) = charts.bar_series(groups(folder)).values()
    return series


def augmentation():
    rows = []
    for name, bars in augmentation_series("pipeline").items():
        for bar, each in bars:
            cells = [
                f"{spread(each.scores(s), 1)} ({', '.join(f'{x:.1f}' for x in each.scores(s))})"
                for s in G_AND_H
            ]
            rows.append([name, bar.place, *cells])
    return Table("", ["experiment", "value", "G (each seed)", "H (each seed)"], rows)


def _draws(titles):
    rows = []
    for title, each in titles.items():
        scores = [each.scores(split) for split in LETTERS]
        cells = [
            f"{statistics.mean(s):.1f}" + (f" ({min(s):.1f})" if min(s) < max(s) else "")
            if s
            else ""
            for s in scores
        ]
        rows.append(
            [
                title,
                *cells,
                str(len(each.results)),
                f"{max(r.training['progress']['cpu_seconds'] for r in each.results):.0f} s",
            ]
        )
    return Table("", ["", *LETTERS.values(), "draws", "slowest training"], rows)


def inducer():
    worlds = [each.label for each in groups("inducer") if each.label.startswith("rewired")]
    return _draws(
        {
            "compositional, k = 5": group("inducer", "inducer"),
            "length set": group("inducer", "inducer-length"),
            "re-wired worlds, k = 5": group("inducer", *worlds),
            "k = 1": group("inducer", "one-shot"),
            "5% wrong demonstrations": group("inducer", "noisy"),
        }
    )


def inducer_sizes():
    sizes = sorted(
        {
            settings_of(each.first)["examples"]
            for each in groups("inducer")
            if each.label.startswith("size")
        }
    )
    return _draws(
        {f"{size:,} examples": group("inducer", f"size examples={size}") for size in sizes}
    )


def one_shot():
    rows = []
    for result in sorted(group("inducer", "one-shot").results, key=lambda r: r["data"]["seed"]):
        rules, score = result["analysis"]["rules"], result["splits"]["cautiously"]["exact_match"]
        if (rivals := rules["rivals"].get("cautiously", [])) or score < 100:
            rows.append(
                [
                    str(result["data"]["seed"]),
                    f"{score:.1f}",
                    rules["adverbs"].get("cautiously", ""),
                    " / ".join(rivals),
                ]
            )
    short = [
        [
            cell.replace("turn_left", "L").replace("turn_right", "R").replace("->", "→")
            for cell in row
        ]
        for row in rows
    ]
    return Table("", ["data seed", "G", "chosen", "not ruled out"], short)


def _speed_jobs():
    return json.loads((RESULTS / "speed.json").read_text())["jobs"]


def speed():
    jobs = _speed_jobs()
    single, batch, made, read, oracle, step = (
        jobs[name] for name in ("single", "batched", "generate", "read", "oracle", "training")
    )
    rows = [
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
    for recipe, each in step.items():
        rows.append(
            [
                f"the baseline's loss and gradients, {recipe} recipe",
                f"{each['fused']:,} examples a second",
                f"{each['ratio']} x the plain decoder",
            ]
        )
    return Table("", ["job", "measured", "beside its yardstick"], rows)


def batched():
    batch = _speed_jobs()["batched"]
    names = {
        "grid_6": "gSCAN 6x6",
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


def rewritten(page):
    def fill(match):
        table = replace(globals()[match[2]](), title="")
        return f"{match[1]}{to_markdown(table)}<!-- end -->"

    return re.sub(
        r"(<!-- table (\w+) -->\n).*?<!-- end -->", fill, page.read_text("utf-8"), flags=re.S
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page), "utf-8")
    if "--figures" in sys.argv:
        curves = [group("learning", label) for label in ("ppo", "ppo-blind")]
        save_figure(charts.learning_curves(curves), ROOT / "docs/images/ppo.png")
        chart = charts.bar_chart(augmentation_series("pipeline"))
        save_figure(chart, ROOT / "docs/images/augmentation.png")
