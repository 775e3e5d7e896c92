"""`gscan generate`, `gscan export` and `gscan download`, which write data to files."""

from pathlib import Path
from typing import Annotated, Any

import platformdirs
from typer import Argument, Option

from gscan_agents.experiments.outputs import Output, check_outputs
from gscan_agents.terminal import options
from gscan_agents.training.flags import command_line
from gscan_env import (
    CAPTION_LEVELS,
    Dataset,
    GscanError,
    export_arrays,
    export_chats,
    export_minari,
    load,
    write_dataset,
)
from gscan_env.chat import Prompt
from gscan_env.core.observation import WORLD_VIEW
from gscan_env.core.rewards import REWARDS
from gscan_env.datasets.gscan.published import OFFICIAL_FILES
from gscan_env.loading import download as official
from gscan_env.loading.spec import default_dataset
from gscan_env.utils.errors import warn_if_ignored
from gscan_env.utils.files import check_ending
from gscan_env.utils.validation import build, dataclass_of, parameters_of

Captions = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help=f"Describe each scene in words, at one of the levels {', '.join(CAPTION_LEVELS)}.",
    ),
]
_DEFAULT_REWARD = "exact"


def _check_is_new(out: Path | None, force: bool, data: dict[str, Any]) -> None:
    """Refuse to replace any file without `--force`, since it may be a dataset's only copy."""
    output = Output(out, objection=lambda _: "holds other work", is_json=False)
    check_outputs([output], options.data_files(data), force)


@options.with_data_options
def generate(
    out: Annotated[
        Path,
        Option(
            metavar="PATH", help="The file to write. It is compressed if it ends in .gz or .zip."
        ),
    ],
    limit: options.Limit = None,
    captions: Captions = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Write a dataset in the format of the benchmark's authors."""
    _check_is_new(out, force, data)
    dataset = load(**data).sample(limit)
    write_dataset(dataset, out, captions=captions, progress=True)

    count = sum(len(examples) for examples in dataset.values())
    print(f"Wrote {count:,} examples to {out} (fingerprint {dataset.fingerprint})")


def _prompt_options(settings: list[str] | None) -> dict[str, Any]:
    """Check the values of `--set` against the options of `Prompt`."""
    _task, _train_split, *parameters = parameters_of(Prompt).values()
    checked = build(dataclass_of(parameters), options.pairs(settings, "--set"), "setting")
    return vars(checked)


def _env_arguments(dataset: Dataset) -> dict[str, Any]:
    """Return the arguments with which `gym.make` loads this dataset."""
    arguments = dict(dataset.source)
    if "seed" in arguments:
        arguments["data_seed"] = arguments.pop("seed")
    return arguments


@options.with_data_options
def export(
    out: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="The file to write: .npz for arrays, or .jsonl for a language model's chats.",
        ),
    ] = None,
    minari: Annotated[
        str | None,
        Option(metavar="TEXT", help="Make a Minari dataset with this id, such as gscan/train-v0."),
    ] = None,
    split: options.Split = None,
    limit: options.Limit = None,
    filter: options.Filter = None,
    observation: options.Observation = None,
    view: options.View = None,
    view_size: options.ViewSize = None,
    reward: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help=f"The reward to record: {', '.join(REWARDS)}. The default is {_DEFAULT_REWARD}.",
        ),
    ] = None,
    captions: Captions = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change the prompt of the chats."),
    ] = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Export a split's demonstrations, to train on them elsewhere.

    The default split is train. Give either --out or --minari.
    """
    if (out is None) == (minari is None):
        raise GscanError("give either --out FILE or --minari ID")
    if minari and captions:
        raise GscanError("a Minari dataset cannot hold --captions. Export to --out FILE.npz")
    check_ending(out or "", ".npz", ".jsonl")

    as_chats = out is not None and out.suffix.lower() == ".jsonl"
    if as_chats:
        if observation not in (None, "text"):
            raise GscanError("chats are exported as text. Leave --observation out")
        if view not in (None, WORLD_VIEW) or view_size is not None:
            raise GscanError("chats describe the world view. Leave --view and --view-size out")
        if reward is not None:
            raise GscanError("chats hold no rewards. Leave --reward out")
        warn_if_ignored("it is for another format", {"--captions": captions})
    else:
        warn_if_ignored("it is for chats, in a .jsonl file", {"--set": setting})
    _check_is_new(out, force, data)

    split = split or "train"
    reward = reward or _DEFAULT_REWARD
    dataset = load(**{"dataset": default_dataset(split), **data})
    conditions = options.pairs(filter, "--filter")
    examples = dataset.nonempty(split).filter(**conditions).sample(limit)

    seen = options.given(view=view, view_size=view_size)
    if out is None:
        arguments = _env_arguments(dataset) | {"split": split, "reward": reward}
        arguments |= options.given(observation=observation) | seen
        if conditions:
            arguments["filter"] = conditions
        export_minari(str(minari), limit=limit, **arguments)
    elif as_chats:
        export_chats(examples, out, **_prompt_options(setting))
    else:
        export_arrays(examples, out, reward, captions, observation or "grid", **seen)
    print(f"Exported {len(examples):,} demonstrations to {out or minari}")


def download(
    which: Annotated[
        list[str] | None,
        Argument(help="compositional, length or spatial. The default is the first two."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="PATH", help="The folder to save in. The default is your user's data folder."
        ),
    ] = None,
    url: Annotated[
        str | None, Option(metavar="TEXT", help="The address of a mirror that has the files.")
    ] = None,
) -> None:
    """Download the official datasets, and verify their checksums.

    ReaSCAN has to be downloaded by hand: `gscan download reascan` says from where.
    """
    folder = out or platformdirs.user_data_path("gscan-env")
    for name in which or OFFICIAL_FILES:
        print(f"Downloading the official {name} dataset ...", flush=True)
        path = official.download(name, folder, url)
        print(
            "Its sha256 is right. You can use it without unpacking it:\n"
            f"  gscan evaluate oracle --dataset {command_line([str(path)])}\n"
            f"  gym.make('gSCAN-v0', dataset={str(path)!r})"
        )
