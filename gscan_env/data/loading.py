"""`load`: from a name or a path to a data set."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gscan_env.data.augment import EXAMPLES_PER_ADVERB, add_adverbs, rewired_language, sampled_name
from gscan_env.data.cache import cached, file_stamp
from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.data.generator import GRID_SIZES, RESAMPLING, generate
from gscan_env.data.reader import read_dataset
from gscan_env.data.sources import find_dataset
from gscan_env.data.splits import split_name
from gscan_env.data.table import Table
from gscan_env.errors import GscanError, brief, whole_number
from gscan_env.files import PathLike
from gscan_env.language.adverbs import ADVERB_TYPES, Program
from gscan_env.language.commands import Language
from gscan_env.language.sampler import sample_adverbs


def default_dataset(*splits: str) -> str:
    """The generated set that has these splits."""
    return "length" if "length" in map(split_name, splits) else "compositional"


def _generate(rewired: int | None = None, **recipe: Any) -> Dataset:
    return generate(**recipe, language=Language() if rewired is None else rewired_language(rewired))


def _extend(
    base: dict[str, Any], adverbs: list[list[str]], sampled: dict[str, Any], **options: Any
) -> Dataset:
    dataset = _open(base)
    programs = {name: Program.parse(text) for name, text in adverbs}
    known = [*programs.values(), *filter(None, dataset.language.adverbs.values())]
    drawn = sample_adverbs(**sampled, unlike=known, vertical_first=dataset.language.vertical_first)
    for number, program in enumerate(drawn):
        if programs.setdefault(sampled_name(number), program) is not program:
            raise GscanError(
                f"{sampled_name(number)} is the name of a sampled adverb; rename yours"
            )
    return add_adverbs(dataset, programs, **options)


def _open(recipe: dict[str, Any]) -> Dataset:
    """A recipe is JSON: a file, the generator's arguments, or a `base` recipe and more adverbs."""
    file = recipe.get("base", recipe).get("file")
    state = file and file_stamp(find_dataset(file))
    if "file" in recipe:
        build = partial(read_dataset, Path(file))
    else:
        build = partial(_extend if "base" in recipe else _generate, **recipe)
    dataset, mapped = cached(recipe, build, state)
    if mapped:
        dataset.table.reopen = partial(_reopen, recipe, dataset.fingerprint)
    return dataset


def _reopen(recipe: dict[str, Any], fingerprint: str) -> Table:
    dataset = _open(recipe)
    if dataset.fingerprint != fingerprint:
        raise GscanError(f"{recipe.get('file', recipe)} has changed since this object was pickled")
    return dataset.table


def _reopen_split(_checked: Table, source: dict[str, Any], split: str) -> Examples:
    """Unpickling the table first has proved that the source is as it was."""
    return load(**source)[split]


def _numbers(low: int, **options: int | None) -> dict[str, Any]:
    return {key: whole_number(key, n, low) for key, n in options.items() if n is not None}


def _names(value: Sequence[str] | str | None) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value or ()
    return list(dict.fromkeys(str(part).strip() for part in parts))


def _program_texts(adverbs: Mapping[str, Program | str] | None) -> dict[str, str]:
    if not isinstance(adverbs, Mapping | None):
        raise GscanError(f"adverbs maps each new word to its program, and is not {brief(adverbs)}")
    texts = {}
    for name, program in (adverbs or {}).items():
        try:
            texts[name] = str(program if isinstance(program, Program) else Program.parse(program))
        except GscanError as error:
            raise GscanError(f"the adverb {brief(name)}: {error}") from None
        if not texts[name]:
            raise GscanError(f"the adverb {brief(name)} has no rules; write 'symbol -> symbols'")
    return texts


def load(
    dataset: PathLike = "compositional",
    k: int | None = None,
    seed: int = 0,
    *,
    grid_size: int | None = None,
    resampling: int | None = None,
    rewired: int | None = None,
    adverbs: Mapping[str, Program | str] | None = None,
    extra_adverbs: int | None = None,
    adverb_types: Sequence[str] | str | None = None,
    per_adverb: int | None = None,
    held_out: Sequence[str] | str | None = None,
) -> Dataset:
    """Generate or read a data set. After the first call it opens from the cache.

    Args:
        dataset: "compositional", "length", or the path of a `dataset.txt`, its .gz or .zip, or
            its folder.
        k: the number of `cautiously` examples in train: by default 1, or what the file has.
        seed: fixes the generated examples, which ones `k` picks, and the sampled adverbs.
        grid_size: for generated sets; by default 6, or 12 for the length set.
        resampling: layouts drawn for each direction and distance in generated sets; by default 5.
        rewired: a seed for a generated world with nonsense words, other adverbs and other habits.
        adverbs: own adverbs to add to train, each a word and its program.
        extra_adverbs: how many sampled adverbs to add to train; they are named "manner1" and so on.
        adverb_types: the types to sample from; by default all four.
        per_adverb: examples for each added adverb; by default 2,000.
        held_out: added adverbs that get only k examples in train, and a test split of their name.
    """
    seed = whole_number("the data seed", seed, 0)
    if not isinstance(dataset, str | os.PathLike):
        raise GscanError(f"a data set is a name or a path, not {brief(dataset)}")
    world = _numbers(1, grid_size=grid_size, resampling=resampling) | _numbers(0, rewired=rewired)
    recipe: dict[str, Any]
    if isinstance(dataset, str) and dataset in GRID_SIZES:
        name, k = dataset, 1 if k is None else k
        recipe = {
            "name": name,
            "seed": seed,
            "grid_size": GRID_SIZES[name],
            "resampling": RESAMPLING,
        }
        recipe |= world
    elif world:
        raise GscanError(
            f"{' and '.join(world)} can be set for generated data only, not for a file"
        )
    else:
        name = str(find_dataset(dataset))
        recipe = {"file": name}
    k = _numbers(0, k=k).get("k")

    added = _numbers(0, extra_adverbs=extra_adverbs) | _numbers(1, per_adverb=per_adverb)
    added |= {
        "adverbs": _program_texts(adverbs),
        "adverb_types": _names(adverb_types),
        "held_out": _names(held_out),
    }
    added = {key: value for key, value in added.items() if value}
    if added.keys() & {"adverbs", "extra_adverbs", "held_out"}:
        types = added.get("adverb_types", ADVERB_TYPES)
        recipe = {
            "base": recipe,
            "adverbs": list(added.get("adverbs", {}).items()),
            "sampled": {"count": added.get("extra_adverbs", 0), "seed": seed, "types": types},
            "seed": seed,
            "per_adverb": added.get("per_adverb", EXAMPLES_PER_ADVERB),
            "held_out": added.get("held_out", []),
            "shots": 1 if k is None or not held_out else k,
        }

    stored = _open(recipe)
    loaded = Dataset(
        stored.table, stored.rows, {"dataset": name, "k": k, "seed": seed, **world, **added}
    )
    loaded = loaded if k is None else loaded.with_k(k, seed)
    if loaded.table.reopen is not None:
        for split, examples in loaded.items():
            examples.reopen = partial(_reopen_split, loaded.table, loaded.source, split)
    return loaded
