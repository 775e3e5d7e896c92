"""Demonstrations as plain arrays, and as a Minari data set."""

import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from gscan_env.data.examples import Examples
from gscan_env.envs.episodes import Episodes
from gscan_env.envs.task import Task
from gscan_env.errors import GscanError
from gscan_env.extras import require_extra
from gscan_env.files import PathLike, atomic_write
from gscan_env.language.captions import caption, caption_level
from gscan_env.world.state import decode_grids

ARRAYS_VERSION = 1
_OBSERVATION_KEYS = ("grid", "command", "history")
_STEP_KEYS = ("actions", "rewards", "terminations")
_CHUNK = 1024


def demonstration_arrays(
    examples: Examples, reward: str = "exact", captions: str | None = None
) -> dict[str, np.ndarray]:
    """Every demonstration played out, one episode after another.

    Episode `i` has `lengths[i]` = T entries, DONE included, in `actions`, `rewards` and
    `terminations`. It has T + 1 in `grid`, `command`, `history` and, with a level, `caption`.
    """
    if not len(examples):
        raise GscanError("there are no examples to export")
    episodes, lengths = Episodes.on_each(examples, Task.of(examples), reward), examples.lengths + 1
    first_steps = np.cumsum(lengths) - lengths
    first_views, total = first_steps + np.arange(len(lengths)), int(lengths.sum())
    arrays = {
        key: np.empty((total + len(lengths), *batch.shape[1:]), batch.dtype)
        for key, batch in episodes.observe().items()
    }
    actions, rewards = np.empty(total, np.int64), np.empty(total, np.float32)
    for t in range(lengths.max() + 1):
        seen, going = np.flatnonzero(lengths >= t), np.flatnonzero(lengths > t)
        for key, batch in episodes.observe().items():
            arrays[key][first_views[seen] + t] = batch[seen]
        expert = episodes.expert_actions()
        actions[first_steps[going] + t] = expert[going]
        rewards[first_steps[going] + t] = episodes.step(expert)[going]
    if captions:
        level, worlds = caption_level(captions), zip(*decode_grids(arrays["grid"]), strict=True)
        arrays["caption"] = np.array([caption(cells, pose, level) for cells, pose in worlds], "S")
    terminations = np.zeros(total, bool)
    terminations[first_steps + lengths - 1] = True
    return arrays | {
        "actions": actions,
        "rewards": rewards,
        "terminations": terminations,
        "lengths": lengths,
    }


def _chunks(examples: Examples, *options: Any) -> Iterator[dict[str, np.ndarray]]:
    for first in range(0, len(examples), _CHUNK):
        yield demonstration_arrays(examples[first : first + _CHUNK], *options)


def export_arrays(
    examples: Examples, path: PathLike, reward: str = "exact", captions: str | None = None
) -> None:
    """Write `demonstration_arrays`, `vocabulary` and `version` to an .npz, in little memory."""
    sample, lengths = demonstration_arrays(examples[:1], reward, captions), examples.lengths + 1
    whole = {
        "lengths": lengths,
        "vocabulary": np.array(examples.table.vocabulary.words),
        "version": np.array(ARRAYS_VERSION),
    }
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as npz,
    ):
        for key in sample | whole:
            with npz.open(f"{key}.npy", "w", force_zip64=True) as member:
                if key in whole:
                    np.save(member, whole[key])
                    continue
                dtype, options = sample[key].dtype, (reward, captions if key == "caption" else None)
                if key == "caption":
                    dtype = max(
                        (chunk[key].dtype for chunk in _chunks(examples, *options)),
                        key=lambda d: d.itemsize,
                    )
                rows = int(lengths.sum()) + len(lengths) * (key not in _STEP_KEYS)
                header = {
                    "descr": dtype.str,
                    "fortran_order": False,
                    "shape": (rows, *sample[key].shape[1:]),
                }
                np.lib.format.write_array_header_1_0(member, header)
                for chunk in _chunks(examples, *options):
                    member.write(chunk[key].astype(dtype, copy=False).tobytes())


def export_minari(dataset_id: str, *, limit: int | None = None, **env_arguments: Any) -> Any:
    """Store the demonstrations of `gym.make("gSCAN-v0", **env_arguments)` with Minari.

    Each episode's reset options name its example, so the recovered environment can replay it.
    """
    require_extra("minari", "exporting to Minari")
    import minari
    from minari.data_collector import EpisodeBuffer

    env = gym.make("gSCAN-v0", **env_arguments)
    pool: Examples = env.get_wrapper_attr("examples")
    examples = pool.sample(limit)
    indices = iter(np.flatnonzero(np.isin(pool.rows, examples.rows)).tolist())

    def buffers() -> Iterator[Any]:
        for chunk in _chunks(examples, env_arguments.get("reward", "exact")):
            ends = np.cumsum(chunk["lengths"])
            for i, (start, end) in enumerate(zip(ends - chunk["lengths"], ends, strict=True)):
                yield EpisodeBuffer(
                    options={"index": next(indices)},
                    observations={
                        key: chunk[key][start + i : end + i + 1] for key in _OBSERVATION_KEYS
                    },
                    truncations=np.zeros(end - start, bool),
                    **{key: chunk[key][start:end] for key in _STEP_KEYS},
                )

    try:
        env.spec and env.spec.to_json()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`.*` is set to None")  # author, e-mail and links
            return minari.create_dataset_from_buffers(
                dataset_id,
                buffers(),
                env,
                algorithm_name="gSCAN demonstrations",
                description=f"Demonstrations of the gSCAN split {pool.name}",
                requirements=["gscan-env"],
            )
    except (ValueError, TypeError) as error:
        raise GscanError(
            f"Minari refused {dataset_id!r}: {error}. Give a new id such as gscan/train-v0, and "
            "the data set as a name or a path in a text"
        ) from None
