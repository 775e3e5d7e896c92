"""Demonstrations as plain arrays, and as a Minari data set."""

import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from gscan_env.core.world import decode_boxes, decode_grids
from gscan_env.data.selection import Examples
from gscan_env.fast.episodes import Episodes
from gscan_env.language.captions import caption, caption_level
from gscan_env.observations.forms import observer
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import PathLike, atomic_write, check_ending

ARRAYS_VERSION = 2
_SINGLE = "observation"
_STEP_KEYS = ("actions", "rewards", "terminations")
_CHUNK = 1024


def _as_arrays(observation: Any) -> dict[str, np.ndarray]:
    if isinstance(observation, dict):
        return observation
    if isinstance(observation, tuple):
        return {_SINGLE: np.array([text.encode() for text in observation], "S")}
    return {_SINGLE: observation}


def demonstration_arrays(
    examples: Examples,
    reward: str = "exact",
    captions: str | None = None,
    observation: str = "grid",
) -> dict[str, np.ndarray]:
    """Every demonstration played out, one episode after another, for imitation learning.

    Episode `i` has `lengths[i]` = T entries, DONE included, in `actions`, `rewards` and
    `terminations`. It has T + 1 under each key of the `observation` and, with a level of
    `captions`, in `caption`. The key of "flat" and "text" is `observation`; texts are UTF-8 bytes.
    """
    if not len(examples):
        raise GscanError("there are no examples to export")
    if captions and observation == "captions":
        raise GscanError("captions and observation='captions' both fill `caption`; choose one")
    task, lengths = Task.of(examples), examples.lengths + 1
    episodes, observe = Episodes.on_each(examples, task, reward), observer(observation, task)
    first_steps = np.cumsum(lengths) - lengths
    first_views, total = first_steps + np.arange(len(lengths)), int(lengths.sum())
    views = {
        key: np.empty((total + len(lengths), *batch.shape[1:]), batch.dtype)
        for key, batch in episodes.observe().items()
    }
    actions, rewards = np.empty(total, np.int64), np.empty(total, np.float32)
    for t in range(lengths.max() + 1):
        seen, going = np.flatnonzero(lengths >= t), np.flatnonzero(lengths > t)
        for key, batch in episodes.observe().items():
            views[key][first_views[seen] + t] = batch[seen]
        expert = episodes.expert_actions()
        actions[first_steps[going] + t] = expert[going]
        rewards[first_steps[going] + t] = episodes.step(expert)[going]
    arrays = dict(_as_arrays(observe(views)))
    if captions:
        level = caption_level(captions)
        worlds = zip(*decode_grids(views["grid"]), decode_boxes(views["grid"]), strict=True)
        texts = [caption(cells, pose, level, boxes) for cells, pose, boxes in worlds]
        arrays["caption"] = np.array(texts, "S")
    terminations = np.zeros(total, bool)
    terminations[first_steps + lengths - 1] = True
    steps: dict[str, Any] = dict(zip(_STEP_KEYS, (actions, rewards, terminations), strict=True))
    return arrays | steps | {"lengths": lengths}


def _chunks(
    examples: Examples, reward: str, captions: str | None, observation: str
) -> Iterator[dict[str, np.ndarray]]:
    size = _CHUNK if observation == "grid" else _CHUNK // 8
    for first in range(0, len(examples), size):
        yield demonstration_arrays(examples[first : first + size], reward, captions, observation)


def export_arrays(
    examples: Examples,
    path: PathLike,
    reward: str = "exact",
    captions: str | None = None,
    observation: str = "grid",
) -> None:
    """Write `demonstration_arrays`, `vocabulary` and `version` to an .npz, in little memory.

    With them go the data's `fingerprint`, the `split`, and each episode's `index` in it.
    """
    check_ending(path, ".npz")
    sample = demonstration_arrays(examples[:1], reward, captions, observation)
    lengths = examples.lengths + 1
    whole = {
        "lengths": lengths,
        "vocabulary": np.array(examples.table.vocabulary.words),
        "version": np.array(ARRAYS_VERSION),
        "fingerprint": np.array(examples.dataset.fingerprint if examples.dataset else ""),
        "split": np.array(examples.name),
        "index": examples.indices,
    }

    def column(key: str) -> Iterator[np.ndarray]:
        """Each key takes a pass of its own, which makes no more than that key needs."""
        level = captions if key == "caption" else None
        form = "grid" if level or key in _STEP_KEYS else observation
        return (chunk[key] for chunk in _chunks(examples, reward, level, form))

    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as npz,
    ):
        for key in sample | whole:
            with npz.open(f"{key}.npy", "w", force_zip64=True) as member:
                if key in whole:
                    np.save(member, whole[key])
                    continue
                dtype = sample[key].dtype
                if dtype.kind == "S":
                    dtype = max((part.dtype for part in column(key)), key=lambda d: d.itemsize)
                rows = int(lengths.sum()) + (0 if key in _STEP_KEYS else len(lengths))
                shape = rows, *sample[key].shape[1:]
                header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for part in column(key):
                    member.write(part.astype(dtype, copy=False).tobytes())


def _observations(chunk: dict[str, np.ndarray], rows: slice) -> Any:
    if _SINGLE not in chunk:
        return {k: v[rows] for k, v in chunk.items() if k not in (*_STEP_KEYS, "lengths")}
    part = chunk[_SINGLE][rows]
    return [text.decode() for text in part] if part.dtype.kind == "S" else part


def export_minari(dataset_id: str, *, limit: int | None = None, **env_arguments: Any) -> Any:
    """Store the demonstrations of `gym.make("gSCAN-v0", **env_arguments)` with Minari.

    Each episode's reset options name its example, so the recovered environment can replay it.
    """
    require_extra("minari", "exporting to Minari")
    import minari
    from minari.data_collector import EpisodeBuffer

    if env_arguments.get("endless"):
        raise GscanError("endless scenes cannot be replayed by their index; export stored ones")
    env = gym.make("gSCAN-v0", **env_arguments)
    pool: Examples = env.get_wrapper_attr("examples")
    examples = pool.sample(limit)
    indices = iter(np.flatnonzero(np.isin(pool.rows, examples.rows)).tolist())

    def buffers() -> Iterator[Any]:
        reward = env_arguments.get("reward", "exact")
        form = env_arguments.get("observation", "grid")
        for chunk in _chunks(examples, reward, None, form):
            ends = np.cumsum(chunk["lengths"])
            for i, (start, end) in enumerate(zip(ends - chunk["lengths"], ends, strict=True)):
                yield EpisodeBuffer(
                    options={"index": next(indices)},
                    observations=_observations(chunk, slice(start + i, end + i + 1)),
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
                jpeg_encoding=False,
                algorithm_name="gSCAN demonstrations",
                description=f"Demonstrations of the gSCAN split {pool.name}",
                requirements=["gscan-env"],
            )
    except (ValueError, TypeError) as error:
        raise GscanError(
            f"Minari refused {dataset_id!r} ({error}). Give a new id such as gscan/train-v0, and "
            "the data set as a name or a path in a text"
        ) from None
