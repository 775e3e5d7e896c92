"""The options of `load`, stated once.

The cache's keys, the commands' flags, the data in `run.json` and the keys of a sweep all follow
from the fields of `DataOptions`.
"""

import typing
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import Field, dataclass, field, fields, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any, Self

from gscan_env.core.world import MAX_COLORS, MAX_GRID_SIZE, MAX_SHAPES, OFFICIAL, World
from gscan_env.data.benchmark import GeneratedSet, generated_sets
from gscan_env.data.formats.reader import members_of
from gscan_env.data.worlds import make_world, most_walls, options_of
from gscan_env.language.adverbs.sampler import MAX_ADVERBS, SAMPLERS
from gscan_env.loading.arguments import (
    color_choice,
    find_dataset,
    hold_outs,
    listed,
    program_texts,
    verb_definitions,
)
from gscan_env.utils.errors import GscanError, brief, unknown
from gscan_env.utils.validation import build

DEFAULT_DATASET = "compositional"
DEFAULT_K = 1
"""The authors' train has one example with "cautiously"."""


class Stage(Enum):
    """The step of loading in which an option takes effect."""

    ALL = auto()
    WORLD = auto()
    """Generating the scenes, so a file takes no such option."""
    ADVERBS = auto()
    SPLITS = auto()
    TRAIN = auto()


def _option(
    stage: Stage,
    description: str,
    default: Any = None,
    *,
    low: float | None = None,
    high: float | None = None,
    flag: str | None = None,
) -> Any:
    """Declare an option. Pydantic reads its bounds from the keys "ge" and "le"."""
    metadata = {"help": description, "stage": stage, "ge": low, "le": high, "flag": flag}
    return field(default=default, metadata=metadata)


def flag_name(option: Field[Any]) -> str:
    """Return what an option is called on the command line and in `gym.make`."""
    return option.metadata["flag"] or option.name


def _needs_no_validator(option: Field[Any] | None, value: Any) -> bool:
    """Say whether a value is a default, a text or a whole number that the option takes as it is."""
    if option is None:
        return False
    if value is option.default:
        return True

    allowed_types = typing.get_args(option.type) or [option.type]
    if type(value) not in (str, int) or type(value) not in allowed_types:
        return False
    low, high = option.metadata["ge"], option.metadata["le"]
    return (low is None or value >= low) and (high is None or value <= high)


@dataclass(frozen=True)
class DataOptions:
    """Which data to load. Make one with `of`, which checks and tidies the values."""

    dataset: str = _option(
        Stage.ALL,
        "compositional, length, spatial, reascan, or a dataset.txt, its .gz, .zip or folder.",
        DEFAULT_DATASET,
    )
    k: int | None = _option(
        Stage.ALL,
        "How many examples with 'cautiously' are in train: by default 1, or what the file has.",
        low=0,
    )
    seed: int = _option(
        Stage.ALL,
        "The seed for generated examples, few-shot examples and sampled adverbs; by default 0.",
        0,
        low=0,
        flag="data_seed",
    )
    grid_size: int | None = _option(
        Stage.WORLD,
        "The number of rows and columns in generated data: by default 6, or 12 for the length set.",
        low=3,
        high=MAX_GRID_SIZE,
    )
    resampling: int | None = _option(
        Stage.WORLD,
        "How much data to generate. In gSCAN it is the number of scenes for each direction and "
        "distance, by default 5. The default is 2 for spatial, and 180 for reascan.",
        low=1,
        high=200,
    )
    rewired: int | None = _option(
        Stage.WORLD,
        "Generate a world with nonsense words and other adverbs and routes, from this seed.",
        low=0,
    )
    colors: list[str] | int | dict[str, str | None] | None = _option(
        Stage.WORLD,
        f"The number of colours, from 4 to {MAX_COLORS}. You can also name further colours, or "
        "give each its CSS shade. On the command line that is written as gold=#b8860b.",
    )
    shapes: int | None = _option(
        Stage.WORLD,
        f"The number of shapes, from 3 to {MAX_SHAPES}.",
        low=len(OFFICIAL.shapes),
        high=MAX_SHAPES,
    )
    verbs: dict[str, Any] | None = _option(
        Stage.WORLD,
        "Further verbs, each with its action (push or pull) and optionally the number of cells "
        "after which it stops. On the command line that is written as nudge=push:1.",
    )
    walls: int | None = _option(
        Stage.WORLD, "The number of walls in each scene, up to a third of its cells.", low=0
    )
    extra_adverbs: int | None = _option(
        Stage.ADVERBS,
        "Add this many sampled adverbs to train, named manner1 and so on.",
        low=0,
        high=MAX_ADVERBS,
    )
    per_adverb: int | None = _option(
        Stage.ADVERBS, "How many examples each added adverb gets; by default 2000.", low=1
    )
    adverbs: dict[str, str] | None = _option(
        Stage.ADVERBS,
        "Your own adverbs to add to train, each with its program. On the command line that is "
        "written as 'warily=move -> stay move'.",
    )
    adverb_types: list[str] | None = _option(
        Stage.ADVERBS, "Sample adverbs only of these types: spinning, cautious, zigzag, detour."
    )
    adverb_sampler: str | None = _option(
        Stage.ADVERBS,
        "How to sample adverbs: uniform (the default) treats all moves alike, original is Ruis and "
        "Lake's sampler, and distinct never gives an official adverb's answer.",
    )
    held_out: list[str] | dict[str, Any] | None = _option(
        Stage.SPLITS,
        "Your own hold-outs: conditions by name, or a TOML file of them. You may also name an "
        "added adverb, which then gets k examples in train and a test split of its name.",
    )
    benchmark_splits: bool = _option(
        Stage.SPLITS, "Keep the benchmark's own test splits. This is the default.", True
    )
    exam: int | None = _option(
        Stage.SPLITS,
        "Replace the splits B to H by new hold-outs of the same kinds, drawn from this seed.",
        low=0,
    )
    train_fraction: float = _option(
        Stage.TRAIN,
        "Keep only this share of train, chosen by the seed. The few-shot examples stay.",
        1.0,
        low=1e-9,
        high=1,
    )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Check the arguments of `load`, and bring each to its one standard form."""
        if not isinstance(options, Mapping):
            raise GscanError(f"the data's options are a table, not {brief(options)}")
        given = dict(options)
        given["adverbs"] = program_texts(given.get("adverbs")) or None
        given["adverb_types"] = list(dict.fromkeys(listed(given.get("adverb_types")))) or None
        given["held_out"] = hold_outs(given.get("held_out")) or None
        given["colors"] = color_choice(given.get("colors"))
        given["verbs"] = verb_definitions(given.get("verbs")) or None

        # Importing the validator would double the time that an environment takes to start.
        declared = {option.name: option for option in fields(cls)}
        if all(_needs_no_validator(declared.get(name), value) for name, value in given.items()):
            checked = cls(**given)
        else:
            checked = build(cls, given, "data option")

        if checked.adverb_sampler not in (None, *SAMPLERS):
            raise GscanError(unknown("adverb_sampler", checked.adverb_sampler, SAMPLERS))
        if checked.extra_adverbs == 0:
            checked = replace(checked, extra_adverbs=None)
        checked = checked._without_official_values()

        # A `Path` means a file even if it has the name of a generated set.
        is_path = not isinstance(given.get("dataset", DEFAULT_DATASET), str)
        if is_path or checked.generated_set is None:
            checked = replace(checked, dataset=str(find_dataset(checked.dataset)))
        elif checked.k is None:
            checked = replace(checked, k=DEFAULT_K)

        checked._check_options_suit_dataset()
        return checked

    @property
    def world(self) -> World:
        """The world that the options describe. A file states its own."""
        return make_world(self.colors, self.shapes, self.verbs, self.walls)

    def _without_official_values(self) -> Self:
        """Drop options such as colors=4, so that the official data has only one description."""
        world = self.world
        return replace(
            self,
            colors=None if world.palette == OFFICIAL.palette else self.colors,
            shapes=None if world.shapes == OFFICIAL.shapes else self.shapes,
            verbs=options_of(world)["verbs"] or None,
            walls=self.walls or None,
        )

    def _check_options_suit_dataset(self) -> None:
        generated = self.generated_set
        if generated is None:
            world_options = self.changed(Stage.WORLD)
            if world_options:
                names = " and ".join(world_options)
                raise GscanError(f"{names} can be set for generated data only, not for a file")
            return

        for name in generated.fixed:
            if getattr(self, name) not in (None, getattr(generated, name, None)):
                raise GscanError(f"{name} cannot be changed for {self.dataset}; leave it out")
        grid_size = self.grid_size or generated.grid_size
        if (self.walls or 0) > most_walls(grid_size):
            raise GscanError(
                f"walls={self.walls} is too many for a grid of {grid_size} by {grid_size}, on "
                "which they would seldom leave a way to the target. Give at most "
                f"{most_walls(grid_size)}, or a larger grid_size"
            )
        if self.exam is not None and generated.exam is None:
            raise GscanError(f"exams are drawn for {DEFAULT_DATASET}, not for {self.dataset}")

    def changed(self, *stages: Stage) -> dict[str, Any]:
        """Return those options of some stages that differ from their defaults."""
        values = {}
        for option in fields(self):
            value = getattr(self, option.name)
            if option.metadata["stage"] in stages and value != option.default:
                values[option.name] = deepcopy(value)
        return values

    @property
    def source(self) -> dict[str, Any]:
        """The arguments of `load` that give this data, as results and run folders store them."""
        always = {"dataset": self.dataset, "k": self.k, "seed": self.seed}
        return always | self.changed(Stage.WORLD, Stage.ADVERBS, Stage.SPLITS, Stage.TRAIN)

    @property
    def generated_set(self) -> GeneratedSet | None:
        """How the dataset is generated, or None if it is a file."""
        benchmark = generated_sets().get(self.dataset)
        if benchmark is None:
            return None
        return benchmark.sets[self.dataset]

    @property
    def files(self) -> list[Path]:
        """The files from which the dataset is read."""
        if self.generated_set is not None:
            return []
        path = Path(self.dataset)
        if path.is_dir():
            return [path / member for member in members_of(path)]
        return [path]
