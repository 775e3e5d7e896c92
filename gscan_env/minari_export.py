"""Demonstrations as a dataset of Minari, which libraries for offline RL read."""

import shutil
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from gscan_env.data.selection import Examples
from gscan_env.export import SINGLE_KEY, STEP_KEYS, in_chunks
from gscan_env.utils.errors import GscanError
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import errors_naming

_ARGUMENTS_OF_ARRAYS = ("reward", "observation", "view", "view_size")


def export_minari(dataset_id: str, *, limit: int | None = None, **env_arguments: Any) -> Any:
    """Store the demonstrations of an environment with Minari.

    Each episode's reset options name its example, so the recovered environment can replay it.

    Args:
        dataset_id: Minari's name for the dataset, such as "gscan/train-v0".
        limit: store a random sample of this size.
        env_arguments: those of `gym.make("gSCAN-v0")`.

    Returns:
        The `MinariDataset`.

    Example:
        >>> export_minari("gscan/dev-v0", split="dev", observation="flat")
    """
    require_extra("minari", "exporting to Minari")
    import minari
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage.datasets_root_dir import get_dataset_path

    if env_arguments.get("endless"):
        raise GscanError("endless scenes cannot be replayed by their index; export stored ones")
    env = gym.make("gSCAN-v0", **env_arguments)
    pool: Examples = env.get_wrapper_attr("examples")
    options = {name: env_arguments[name] for name in _ARGUMENTS_OF_ARRAYS if name in env_arguments}
    episodes = _episode_buffers(pool, pool.sample(limit), options)

    # Minari would check the id and the arguments only after it has made the dataset's folder.
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise GscanError(
            f"Minari refused {dataset_id!r}: an id is a name and a version, as in gscan/train-v0"
        ) from None

    new_folder = None
    try:
        assert env.spec is not None
        env.spec.to_json()

        if not get_dataset_path(dataset_id).exists():
            new_folder = get_dataset_path(dataset_id)
        with errors_naming(get_dataset_path(dataset_id)), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`.*` is set to None")  # The author and the links.
            dataset = minari.create_dataset_from_buffers(
                dataset_id,
                episodes,
                env,
                jpeg_encoding=False,
                algorithm_name="gSCAN demonstrations",
                description=f"Demonstrations of the gSCAN split {pool.name}",
                requirements=["gscan-env"],
            )
        new_folder = None
        return dataset
    except GscanError:
        raise
    except (ValueError, TypeError) as error:
        raise GscanError(
            f"Minari refused {dataset_id!r} ({error}). Give a new id such as gscan/train-v0, and "
            "the dataset as a name or a path in a text"
        ) from None
    finally:
        # An unfinished folder would break the listing of all the user's datasets.
        if new_folder is not None:
            shutil.rmtree(new_folder, ignore_errors=True)


def _episode_buffers(pool: Examples, examples: Examples, options: dict[str, Any]) -> Iterator[Any]:
    """Yield Minari's record of each example's episode. Its index is the one in `pool`."""
    from minari.data_collector import EpisodeBuffer

    indices = iter(np.flatnonzero(np.isin(pool.rows, examples.rows)).tolist())
    for chunk in in_chunks(examples, **options):
        start = 0
        for i, length in enumerate(chunk["lengths"].tolist()):
            end = start + length
            yield EpisodeBuffer(
                options={"index": next(indices)},
                # Every episode has one more observation than actions.
                observations=_observations(chunk, slice(start + i, end + i + 1)),
                truncations=np.zeros(length, bool),
                **{key: chunk[key][start:end] for key in STEP_KEYS},
            )
            start = end


def _observations(chunk: dict[str, np.ndarray], rows: slice) -> Any:
    if SINGLE_KEY not in chunk:
        others = (*STEP_KEYS, "lengths")
        return {key: array[rows] for key, array in chunk.items() if key not in others}
    part = chunk[SINGLE_KEY][rows]
    if part.dtype.kind == "S":
        return [text.decode() for text in part]
    return part
