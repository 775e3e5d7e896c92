"""The forms of observation, by the names that `observation=` takes."""

from collections.abc import Callable, Mapping
from typing import Any

from gscan_env.observations.arrays import Boxed, Flat, Grid, Pixels
from gscan_env.observations.observer import Observer
from gscan_env.observations.words import Captions, Text
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, unknown

OBSERVATIONS: Mapping[str, Callable[..., Observer]] = {
    "grid": Grid,
    "box": Boxed,
    "flat": Flat,
    "pixels": Pixels,
    "captions": Captions,
    "text": Text,
}


def observer(name: str, task: Task, **settings: Any) -> Observer:
    """Return what turns a batch of default observations into the form with this name."""
    if not isinstance(name, str) or name not in OBSERVATIONS:
        raise GscanError(unknown("observation", name, OBSERVATIONS))
    return OBSERVATIONS[name](task, **settings)
