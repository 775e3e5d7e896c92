"""Demonstrations as plain arrays, in memory or in an .npz file."""

import json
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gscan_env.data.formats.world_entry import world_entry
from gscan_env.data.selection import Examples
from gscan_env.fast.episodes import Episodes
from gscan_env.language.captions import caption, caption_level
from gscan_env.observations.forms import observer
from gscan_env.observations.words import shown_worlds
from gscan_env.task import Observation, Task
from gscan_env.utils.errors import GscanError
from gscan_env.utils.files import PathLike, atomic_write, check_ending

ARRAYS_VERSION = 3
_VERSION_WITH_OFFICIAL_CHANNELS = 2
SINGLE_KEY = "observation"
"""The key of an observation that is one array or one text, and no dictionary."""
STEP_KEYS = ("actions", "rewards", "terminations")

_GRID_CHUNK, _OTHER_CHUNK = 1024, 128
"""How many episodes are played at once. The other forms of observation take far more memory."""


def demonstration_arrays(
    examples: Examples,
    reward: str = "exact",
    captions: str | None = None,
    observation: str = "grid",
    view: str = "world",
    view_size: int | None = None,
) -> dict[str, np.ndarray]:
    """Play every demonstration out, one episode after another, for imitation learning.

    Args:
        examples: a split, or a part of one.
        captions: one of `CAPTION_LEVELS`, to add the world as text under `caption`.
        reward, observation, view, view_size: as for `GscanEnv`.

    Returns:
        Arrays by name. Episode `i` has `lengths[i]` = T entries, DONE included, in `actions`,
        `rewards` and `terminations`. It has T + 1 under each key of the observation. The key of
        "flat" and "text" is `observation`. Texts are UTF-8 bytes.

    Example:
        >>> arrays = demonstration_arrays(data["train"].sample(100))
        >>> len(arrays["grid"]) - len(arrays["actions"])
        100
    """
    if not len(examples):
        raise GscanError("there are no examples to export")
    if captions and observation == "captions":
        raise GscanError("captions and observation='captions' both fill `caption`; choose one")
    task = Task.of(examples, None, view, view_size)
    change_form = observer(observation, task)
    observations, steps = _play(Episodes.on_each(examples, task, reward))

    arrays = dict(_as_arrays(change_form(observations)))
    if captions:
        level = caption_level(captions)
        scenes = zip(*shown_worlds(observations, task), strict=True)
        texts = [caption(task.world, cells, pose, level, boxes) for cells, pose, boxes in scenes]
        arrays["caption"] = np.array([text.encode() for text in texts])
    return arrays | steps


def _play(episodes: Episodes) -> tuple[Observation, dict[str, np.ndarray]]:
    """Follow the expert in all episodes at once, and store each one's entries side by side."""
    lengths = episodes.examples.lengths + 1
    total = int(lengths.sum())
    first_steps = np.cumsum(lengths) - lengths
    first_observations = first_steps + np.arange(len(lengths))

    observations = {
        key: np.empty((total + len(lengths), *batch.shape[1:]), batch.dtype)
        for key, batch in episodes.observe().items()
    }
    actions, rewards = np.empty(total, np.int64), np.empty(total, np.float32)
    for t in range(lengths.max() + 1):
        seen, running = np.flatnonzero(lengths >= t), np.flatnonzero(lengths > t)
        for key, batch in episodes.observe(seen).items():
            observations[key][first_observations[seen] + t] = batch
        expert = episodes.expert_actions()
        actions[first_steps[running] + t] = expert[running]
        rewards[first_steps[running] + t] = episodes.step(expert)[running]

    terminations = np.zeros(total, bool)
    terminations[first_steps + lengths - 1] = True
    steps: dict[str, Any] = dict(zip(STEP_KEYS, (actions, rewards, terminations), strict=True))
    return observations, steps | {"lengths": lengths}


def _as_arrays(observations: Any) -> dict[str, np.ndarray]:
    if isinstance(observations, dict):
        return observations
    if isinstance(observations, tuple):
        return {SINGLE_KEY: np.array([text.encode() for text in observations], "S")}
    return {SINGLE_KEY: observations}


def in_chunks(examples: Examples, **options: Any) -> Iterator[dict[str, np.ndarray]]:
    """Yield `demonstration_arrays` for one part of the examples after another."""
    size = _GRID_CHUNK if options.get("observation", "grid") == "grid" else _OTHER_CHUNK
    for first in range(0, len(examples), size):
        yield demonstration_arrays(examples[first : first + size], **options)


def export_arrays(
    examples: Examples,
    path: PathLike,
    reward: str = "exact",
    captions: str | None = None,
    observation: str = "grid",
    view: str = "world",
    view_size: int | None = None,
) -> None:
    """Write `demonstration_arrays` to an .npz file, using little memory.

    The file also has the `vocabulary`, its `version`, the data's `fingerprint`, the name of the
    `split`, and each episode's `index` in that split. In an own world or the egocentric view, it
    has the names of the grid's `channels` too. An own world stands under `own_world`, as JSON.

    Args:
        path: the file, which ends in ".npz".
        examples, reward, captions, observation, view, view_size: as for `demonstration_arrays`.

    Example:
        >>> export_arrays(data["train"], "train.npz", view="egocentric")
    """
    check_ending(path, ".npz")
    options: dict[str, Any] = {"reward": reward, "view": view, "view_size": view_size}
    sample = demonstration_arrays(examples[:1], reward, captions, observation, view, view_size)
    lengths = examples.lengths + 1
    small_arrays = {
        "lengths": lengths,
        "vocabulary": np.array(examples.table.vocabulary.words),
        **_format_entries(Task.of(examples, None, view, view_size)),
        "fingerprint": np.array(examples.dataset.fingerprint if examples.dataset else ""),
        "split": np.array(examples.name),
        "index": examples.indices,
    }

    def parts_of(key: str) -> Iterator[np.ndarray]:
        """Each array takes a pass of its own, which makes no more than that array needs."""
        level = captions if key == "caption" else None
        form = "grid" if level or key in STEP_KEYS else observation
        for chunk in in_chunks(examples, captions=level, observation=form, **options):
            yield chunk[key]

    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as npz,
    ):
        for key in sample | small_arrays:
            with npz.open(f"{key}.npy", "w", force_zip64=True) as member:
                if key in small_arrays:
                    np.save(member, small_arrays[key])
                    continue

                dtype = sample[key].dtype
                if dtype.kind == "S":  # The header needs the length of the longest text.
                    dtype = max((part.dtype for part in parts_of(key)), key=lambda d: d.itemsize)
                rows = int(lengths.sum()) if key in STEP_KEYS else int((lengths + 1).sum())
                _write_npy(member, (rows, *sample[key].shape[1:]), dtype, parts_of(key))


def _format_entries(task: Task) -> dict[str, np.ndarray]:
    """Return the lowest version that fits, and what a reader of that version cannot assume."""
    if task.own_world is None and task.view_size is None:
        return {"version": np.array(_VERSION_WITH_OFFICIAL_CHANNELS)}

    entries = {"version": np.array(ARRAYS_VERSION), "channels": np.array(task.channels)}
    if task.own_world is not None:
        entries["own_world"] = np.array(json.dumps(world_entry(task.own_world)))
    return entries


def _write_npy(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any], parts: Iterator[np.ndarray]
) -> None:
    """Write one array of the .npy format, given in parts along its first axis."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for part in parts:
        file.write(part.astype(dtype, copy=False).tobytes())
