"""`gscan generate`, `gscan stats`, `gscan export` and `gscan download`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from typer import Argument, Option

from gscan_agents.cli import options
from gscan_agents.cli.output import print_table, split_label
from gscan_env.data import download as official
from gscan_env.data.audit import statistics
from gscan_env.data.loading import default_dataset, load
from gscan_env.data.splits import split_name
from gscan_env.data.writer import write_dataset
from gscan_env.envs.export import export_arrays, export_minari
from gscan_env.errors import GscanError
from gscan_env.files import write_json
from gscan_env.language.captions import CAPTION_LEVELS

Captions = Annotated[str | None, Option(help=f"Add captions: {', '.join(CAPTION_LEVELS)}.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
_FINDINGS = {
    "leaks": "held-out conditions that leak into train",
    "repeats": "test examples repeated in train",
    "wrong_answers": "answers that differ from the oracle's",
    "equivalents": "note: same command, actions and target cell as a train example",
    "unanswerable": "note: the oracle cannot check",
}


def _check_new(out: Path, force: bool, data: dict[str, Any]) -> None:
    options.check_outputs(out, reading=data.get("dataset"))
    if out.is_file() and out.stat().st_size and not force:
        raise GscanError(f"{out} exists; choose another name, or add --force to replace it")


@options.with_data_options
def generate(
    out: Annotated[Path, Option(help="The file to write; .gz and .zip are compressed.")],
    limit: options.Limit = None,
    captions: Captions = None,
    force: Force = False,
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
    out: Annotated[Path | None, Option(help="Write plain arrays to this .npz file.")] = None,
    minari: Annotated[
        str | None, Option(help="Make a Minari data set, as in gscan/train-v0.")
    ] = None,
    split: options.Split = None,
    limit: options.Limit = None,
    reward: Annotated[str, Option(help="exact, goal or dense.")] = "exact",
    captions: Captions = None,
    force: Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Export the demonstrations of a split, by default train, with every observation."""
    if (out is None) == (minari is None) or (minari and captions):
        raise GscanError("give either --out FILE.npz, with --captions if you like, or --minari ID")
    split = split or "train"
    if out:
        _check_new(out, force, data)
    dataset = load(**{"dataset": default_dataset(split), **data})
    examples = dataset.nonempty(split).sample(limit)
    if out:
        export_arrays(examples, out, reward, captions)
    elif minari:
        arguments = {"data_seed" if k == "seed" else k: v for k, v in dataset.source.items()}
        export_minari(minari, limit=limit, split=split, reward=reward, **arguments)
    print(f"Exported {len(examples):,} demonstrations to {out or minari}")


def _print_audit(audit: dict[str, Any]) -> None:
    print(f"Audit: {'passed' if audit['passed'] else 'FAILED'}")
    for kind, title in _FINDINGS.items():
        if audit[kind] or not title.startswith("note"):
            print(f"  {title}: {sum(finding['examples'] for finding in audit[kind].values()):,}")
        for name, finding in audit[kind].items():
            where = (
                f"{'train' if kind == 'leaks' else name} {', '.join(map(str, finding['first']))}"
            )
            print(f"    {name}: {finding['examples']:,}, first at {where}")


@options.with_data_options
def stats(
    path: Annotated[str | None, Argument(help="The same as --dataset.")] = None,
    split: options.Split = None,
    json: options.Json = None,
    *,
    data: dict[str, Any],
) -> None:
    """Print a data set's sizes and one split's distributions, and audit it."""
    data = data | ({"dataset": path} if path else {})
    options.check_outputs(json, reading=data.get("dataset"))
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
    print_table(header, ([split_label(n), *(s[c] for c in columns)] for n, s in splits.items()))
    name = split_name(chosen or next(iter(splits)))
    print(f"In {name}:")
    for title, counts in {
        "tokens": splits[name]["tokens"],
        **splits[name]["distributions"],
    }.items():
        if title != "length":
            print(
                f"  {title}: " + "; ".join(f"{value} {count:,}" for value, count in counts.items())
            )
    print()
    _print_audit(report["audit"])


def download(
    which: Annotated[
        list[str] | None, Argument(help="compositional or length; by default both.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder; by default your user's data folder.")
    ] = None,
    url: Annotated[str, Option(help="The address of the files' folder.")] = official.OFFICIAL_URL,
) -> None:
    """Fetch the official zips (86 MB and 56 MB), and check their sha256."""
    for name in which or official.OFFICIAL_FILES:
        print(f"Fetching the official {name} set ...", flush=True)
        path = official.download(name, out or platformdirs.user_data_path("gscan-env"), url)
        print(
            f"Its sha256 is right. There is no need to unpack it:\n"
            f"  gscan evaluate oracle --dataset {shlex.quote(str(path))}\n"
            f"  gym.make('gSCAN-v0', dataset={str(path)!r})"
        )
