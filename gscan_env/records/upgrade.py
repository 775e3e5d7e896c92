"""The one door for stored data: a file of an earlier release becomes today's value here.

No other code looks at a version. What a file never recorded becomes None, which means unknown.
"""

import hashlib
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gscan_env.data.benchmark import DEFAULT_BENCHMARK, benchmark_named, generated_sets
from gscan_env.data.dataset import OWN_EXAMPLES
from gscan_env.data.selection import part_caveat
from gscan_env.records.code import code_digests, own_files
from gscan_env.records.upgrade_episodes import name_the_episodes

Saved = dict[str, Any]
_NAMING_A_RUN, _NAMING_A_FILE = ("reuse", "start_from"), ("vectors",)
_OUR_DESIGNS = ("imitation", "ppo", "inducer", "pipeline", "pipeline-augmented")
_BUILT_IN = "Our design, which is given what a published model must learn: see its manual page."


def _training(saved: Saved) -> Saved:
    settings, built_in = dict(saved["settings"]), ":" not in saved["kind"]
    if built_in and "experts" in settings:  # the default was "command", idle or not
        settings["routing"] = settings.get("routing", "command") if settings["experts"] else "words"
    if saved["kind"] == "transformer" and settings.get("design") == "paper":
        settings["design"] = "plain"
    contents = {name: None for name in _NAMING_A_RUN + _NAMING_A_FILE if settings.get(name)}
    sources: Any = None if contents.keys() & _NAMING_A_RUN else []
    new = {"code": {} if built_in else None, "contents": contents, "source_weights": sources}
    return saved | new | {"settings": settings}


def _run(saved: Saved) -> Saved:
    """Only the bytes of a model's own file were recorded, which is all if it imports no other."""
    run, source = _training(saved), saved.get("code")
    if source and (file := Path(source["file"])).is_file():
        unchanged = hashlib.sha256(file.read_bytes()).hexdigest() == source["sha256"]
        if unchanged and len(files := own_files([file], file.parent)) == 1:
            run["code"] = code_digests(files, file.parent)
    task = saved["task"]
    return run | {"source": source, "task": task | {"vocabulary": {"words": task["vocabulary"]}}}


def _was_checked(saved: Saved) -> bool:
    """Version 1 looked for no caveats, and version 2 not at dev, nor at a file that had gone."""
    if not (training := saved.get("training")):
        return saved.get("agent") in ("oracle", "random")
    learned = [training, *training.get("builds_on", ())]
    if saved["version"] == 1:
        alone = not any(training["settings"].get(name) for name in _NAMING_A_RUN)
        learned = learned if alone and training["fingerprint"] == saved["fingerprint"] else []
    return bool(learned) and all(each["data"]["dataset"] in generated_sets() for each in learned)


def _scores(scores: Saved, saved: Saved) -> Saved:
    caveats = list(scores.get("caveats", ()))
    if saved.get("filter"):
        caveats.append(part_caveat(saved["filter"]))
    if scores.get("missing"):
        caveats.append(f"{scores['missing']:,} examples have no answer, and count as wrong.")
    if saved["data"]["dataset"] == OWN_EXAMPLES:
        caveats.append("Whether these examples were the whole split was not recorded.")
    absent: Saved = {"breakdowns": {}, "failures": {}, "endings": {}, "paths": {}, "outcomes": None}
    return absent | scores | {"caveats": caveats, "checked": _was_checked(saved)}


def _result(saved: Saved) -> Saved:
    training, agent = saved.get("training"), str(saved.get("agent") or "")
    benchmark = benchmark_named(saved.get("benchmark", DEFAULT_BENCHMARK))
    implied = benchmark.conditions(next(iter(benchmark.sets.values())).splits)
    implied = benchmark.conditions(saved["splits"]) if "length" in saved["splits"] else implied
    if isinstance(adverbs := saved["data"].get("held_out"), list):
        implied |= {name: {"adverb": name} for name in adverbs}
    sections = [each for each in saved.get("sections", ()) if each["kind"] != "BarSection"]
    if training and training["kind"] in _OUR_DESIGNS and not sections:
        sections = [{"kind": "NoteSection", "title": "Built in", "text": _BUILT_IN}]
    seed = training["settings"]["seed"] if training else None
    seed = saved.get("seed", 0) if agent == "random" else seed
    defaults = {"benchmark": benchmark.name, "held_out": implied, "training_seed": seed}
    defaults["opened_as"] = [agent] * saved.get("command", "").startswith("gscan evaluate")
    new = {
        "label": saved.get("label") or (training["kind"] if training else agent),
        "training": training and _training(training),
        "code": None if ":" in (training["kind"] if training else agent) else {},
        "observation_asked": saved.get("observation"),
        "seed": saved.get("seed") or 0,
        "sections": sections,
        "splits": {name: _scores(each, saved) for name, each in saved["splits"].items()},
    }
    return defaults | {key: value for key, value in saved.items() if key != "job"} | new


def _comparison(saved: Saved) -> Saved:
    return saved | {"data": re.sub(r"^[^,]*[/\\]", "", saved["data"])}


def _result_to_4(saved: Saved) -> Saved:
    """Add the scores of obedience as unknown, and say what identifies a language model."""
    unknown = {"obeyed": None, "command_reward": None}
    splits = {}
    for name, scores in saved["splits"].items():
        breakdowns = {
            attribute: {value: unknown | part for value, part in parts.items()}
            for attribute, parts in scores["breakdowns"].items()
        }
        splits[name] = unknown | scores | {"breakdowns": breakdowns}
    result = saved | {"splits": splits}

    if "language_model" in saved:
        result["neutral_settings"] = ["key_variable", "workers", "retries", "timeout", "replies"]
        served_by = saved["language_model"].get("served_by")
        if served_by:
            result["identity"] = {"served model": sorted(served_by)}
    return result


_MIGRATIONS: dict[str, dict[int, Callable[[Saved], Saved]]] = {
    "gscan-env run": {3: _run},
    "gscan-env result": {3: _result, 4: _result_to_4},
    "gscan-env comparison": {2: _comparison},
}
"""For each format and version, in order, the step that an older file takes to reach it."""


_CHECKPOINT_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {
    4: name_the_episodes
}
"""The same for the tensors of a checkpoint, by the version of its run folder."""


def upgraded(saved: Saved) -> Saved:
    """Return a stored document as the present release would have written it."""
    stored_version = saved["version"]
    for version, migrate in _MIGRATIONS[saved["format"]].items():
        if stored_version < version:
            saved = migrate(saved)
    return saved


def upgraded_checkpoint(tensors: dict[str, Any], metadata: Mapping[str, str]) -> dict[str, Any]:
    """Return the tensors of a stored checkpoint as the present release would have written them.

    Their names start with "model/", "best/" or "learner/".
    """
    # Checkpoints state their version from version 4 on.
    stored_version = int(metadata.get("version", 3))
    for version, migrate in _CHECKPOINT_MIGRATIONS.items():
        if stored_version < version:
            tensors = migrate(tensors)
    return tensors
