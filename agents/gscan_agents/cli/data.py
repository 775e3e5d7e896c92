"""`gscan generate`, `gscan stats`, `gscan export` and `gscan download`."""

from pathlib import Path
from typing import Annotated, Any

import platformdirs
from typer import Argument, Option

from gscan_agents.experiments.outputs import Output, check_outputs, json_output
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_table, printable
from gscan_agents.training.flags import command_line
from gscan_env import (
    CAPTION_LEVELS,
    GscanError,
    export_arrays,
    export_chats,
    export_minari,
    load,
    write_dataset,
)
from gscan_env.chat import Prompt
from gscan_env.data.audit import FAULTS, FINDINGS, STATISTICS_FORMAT, statistics
from gscan_env.data.conditions import in_words
from gscan_env.datasets.gscan.published import OFFICIAL_FILES
from gscan_env.loading import download as official
from gscan_env.loading.spec import default_dataset
from gscan_env.utils.errors import warn_of_idle
from gscan_env.utils.files import check_ending, write_json
from gscan_env.utils.validation import build, dataclass_of, parameters_of

Captions = Annotated[str | None, Option(help=f"Add captions: {', '.join(CAPTION_LEVELS)}.")]


def _check_new(out: Path | None, force: bool, data: dict[str, Any]) -> None:
    """A data set may be someone's only copy, whoever wrote it, so none is replaced unasked."""
    output = Output(out, objection=lambda _: "holds other work", is_json=False)
    check_outputs([output], options.data_files(data), force)


@options.with_data_options
def generate(
    out: Annotated[Path, Option(help="The file to write; .gz and .zip are compressed.")],
    limit: options.Limit = None,
    captions: Captions = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Write a dataset.txt in the format of the benchmark's authors."""
    _check_new(out, force, data)
    dataset = load(**data).sample(limit)
    write_dataset(dataset, out, captions=captions, progress=True)
    print(
        f"Wrote {sum(map(len, dataset.values())):,} examples to {out} (fingerprint "
        f"{dataset.fingerprint})"
    )


@options.with_data_options
def export(
    out: Annotated[Path | None, Option(help="Plain arrays as .npz, or chats as .jsonl.")] = None,
    minari: Annotated[
        str | None, Option(help="Make a Minari data set, as in gscan/train-v0.")
    ] = None,
    split: options.Split = None,
    limit: options.Limit = None,
    filter: options.Filter = None,
    observation: options.Observation = None,
    reward: Annotated[str, Option(help="exact, goal or dense.")] = "exact",
    captions: Captions = None,
    setting: Annotated[
        list[str] | None, Option("--set", help="NAME=VALUE changes the prompt of chats.")
    ] = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Export the demonstrations of a split, by default train, with every observation."""
    if (out is None) == (minari is None) or (minari and captions):
        raise GscanError("give either --out FILE, with --captions if you like, or --minari ID")
    check_ending(out or "", ".npz", ".jsonl")
    split, chats = split or "train", out is not None and out.suffix.lower() == ".jsonl"
    if chats and observation not in (None, "text"):
        raise GscanError("chats are exported as text; leave --observation out")
    idle = {"--captions": captions, "--reward": reward != "exact"} if chats else {"--set": setting}
    warn_of_idle("it is for another format", idle)
    _check_new(out, force, data)
    dataset = load(**{"dataset": default_dataset(split), **data})
    conditions = options.pairs(filter, "--filter")
    examples = dataset.nonempty(split).filter(**conditions).sample(limit)
    if out and chats:
        known = dataclass_of(list(parameters_of(Prompt).values())[2:])
        export_chats(
            examples, out, **vars(build(known, options.pairs(setting, "--set"), "setting"))
        )
    elif out:
        export_arrays(examples, out, reward, captions, observation or "grid")
    elif minari:
        arguments = {"data_seed" if k == "seed" else k: v for k, v in dataset.source.items()}
        arguments |= {"observation": observation} if observation else {}
        arguments |= {"filter": conditions} if conditions else {}
        export_minari(minari, limit=limit, split=split, reward=reward, **arguments)
    print(f"Exported {len(examples):,} demonstrations to {out or minari}")


def _print_audit(audit: dict[str, Any]) -> None:
    print(f"Audit: {'passed' if audit['passed'] else 'FAILED'}")
    for kind, title in FINDINGS.items():
        if audit[kind] or kind in FAULTS:
            title = title if kind in FAULTS else f"note: {title}"
            print(f"  {title}: {sum(finding['examples'] for finding in audit[kind].values()):,}")
        for name, finding in audit[kind].items():
            where = (
                f"{'train' if kind == 'leaks' else name} {', '.join(map(str, finding['first']))}"
            )
            print(printable(f"    {name}: {finding['examples']:,}, first at {where}"))


@options.with_data_options
def stats(
    path: Annotated[str | None, Argument(help="The same as --dataset.")] = None,
    split: options.Split = None,
    json: options.JsonFile = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Print a data set's sizes and one split's distributions, and audit it."""
    warn_of_idle(f"{path} is given too", {"--dataset": path and data.get("dataset", path) != path})
    data = data | ({"dataset": path} if path else {})
    check_outputs([json_output(json, STATISTICS_FORMAT)], options.data_files(data), force)
    dataset = load(**data)
    chosen = split and dataset.nonempty(split).name
    report = statistics(dataset)
    if json:
        write_json(json, report)
    size, splits = report["grid_size"], report["splits"]
    print(
        f"{dataset.source['dataset']}: {size}x{size} grid, k = {report['k']}, fingerprint "
        f"{dataset.fingerprint}\n"
    )
    columns = ("examples", "commands", "mean_length", "longest")
    header = ["split", *(column.replace("_", " ") for column in columns)]
    print_table(
        header,
        (
            [dataset.benchmark.title_of(n, dataset.held_out), *(s[c] for c in columns)]
            for n, s in splits.items()
        ),
    )
    if dataset.held_out:
        print("What the splits hide from train:")
        for name, condition in dataset.held_out.items():
            print(printable(f"  {name}: {in_words(condition)}"))
        print()
    name = chosen or next(iter(splits))
    print(f"In {name}:")
    for title, counts in {
        "tokens": splits[name]["tokens"],
        **splits[name]["distributions"],
    }.items():
        if title != "length":
            listed = "; ".join(f"{value} {count:,}" for value, count in counts.items())
            print(printable(f"  {title}: {listed}"))
    print()
    _print_audit(report["audit"])


def download(
    which: Annotated[
        list[str] | None,
        Argument(help="compositional, length or spatial; by default the first two."),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder; by default your user's data folder.")
    ] = None,
    url: Annotated[str | None, Option(help="A mirror of the files' folder.")] = None,
) -> None:
    """Fetch the official zips, and check their sha256. For reascan, it says where to get it."""
    for name in which or OFFICIAL_FILES:
        print(f"Fetching the official {name} set ...", flush=True)
        folder = out or platformdirs.user_data_path("gscan-env")
        path = official.download(name, folder, url)
        print(
            f"Its sha256 is right. There is no need to unpack it:\n"
            f"  gscan evaluate oracle --dataset {command_line([str(path)])}\n"
            f"  gym.make('gSCAN-v0', dataset={str(path)!r})"
        )
