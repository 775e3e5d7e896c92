"""Migrates the run folders and results of versions 1 and 2 to version 3."""

import hashlib
from pathlib import Path
from typing import Any

from gscan_env.data.benchmark import DEFAULT_BENCHMARK, benchmark_named, generated_sets
from gscan_env.data.dataset import OWN_EXAMPLES
from gscan_env.data.selection import part_caveat
from gscan_env.records.code import code_digests, own_files

Saved = dict[str, Any]
"""The JSON of a stored file."""

_SETTINGS_THAT_NAME_A_RUN = ("reuse", "start_from")
_SETTINGS_THAT_NAME_A_FILE = ("vectors",)
_OUR_DESIGNS = ("imitation", "ppo", "inducer", "pipeline", "pipeline-augmented")
_BUILT_IN = "Our design, which is given what a published model must learn: see its manual page."


def _is_own_code(kind: str) -> bool:
    return ":" in kind


def _takes_over_weights(training: Saved) -> bool:
    return any(training["settings"].get(name) for name in _SETTINGS_THAT_NAME_A_RUN)


def _training(saved: Saved) -> Saved:
    """Migrate the record of a run, which stands in its folder and in its results."""
    settings, is_own = dict(saved["settings"]), _is_own_code(saved["kind"])
    if not is_own and "experts" in settings:
        # The default routing was "command", even where there were no experts to route to.
        settings["routing"] = settings.get("routing", "command") if settings["experts"] else "words"
    if saved["kind"] == "transformer" and settings.get("design") == "paper":
        settings["design"] = "plain"
    naming = (*_SETTINGS_THAT_NAME_A_RUN, *_SETTINGS_THAT_NAME_A_FILE)
    return saved | {
        "settings": settings,
        "code": None if is_own else {},
        "contents": {name: None for name in naming if settings.get(name)},
        "source_weights": None if _takes_over_weights(saved) else [],
    }


def _code_if_unchanged(source: Saved) -> dict[str, str] | None:
    """Only the bytes of a model's own file were recorded. That is enough if it imports no other."""
    file = Path(source["file"])
    if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != source["sha256"]:
        return None
    files = own_files(file, file.parent)
    return code_digests(files) if len(files) == 1 else None


def run_to_3(saved: Saved) -> Saved:
    """Migrate a run.json."""
    run = _training(saved)
    run["source"] = saved.get("code")
    if run["source"]:
        run["code"] = _code_if_unchanged(run["source"]) or run["code"]
    run["task"] = saved["task"] | {"vocabulary": {"words": saved["task"]["vocabulary"]}}
    return run


def _was_checked(saved: Saved) -> bool:
    """Return whether a result's scores can be taken as checked for leaks."""
    training = saved.get("training")
    if not training:
        return saved.get("agent") in ("oracle", "random")
    # Version 1 looked for no leaks, so only a run that is scored on its own data is safe.
    is_on_own_data = training["fingerprint"] == saved["fingerprint"]
    if saved["version"] == 1 and (_takes_over_weights(training) or not is_on_own_data):
        return False
    # Version 2 did not look at dev, nor at a file that had gone. Generated data is safe from both.
    learned = [training, *training.get("builds_on", ())]
    return all(each["data"]["dataset"] in generated_sets() for each in learned)


def _split_scores(scores: Saved, saved: Saved) -> Saved:
    caveats = list(scores.get("caveats", ()))
    if saved.get("filter"):
        caveats.append(part_caveat(saved["filter"]))
    if scores.get("missing"):
        caveats.append(f"{scores['missing']:,} examples have no answer, and count as wrong.")
    if saved["data"]["dataset"] == OWN_EXAMPLES:
        caveats.append("Whether these examples were the whole split was not recorded.")
    absent: Saved = {"breakdowns": {}, "failures": {}, "endings": {}, "paths": {}, "outcomes": None}
    return absent | scores | {"caveats": caveats, "checked": _was_checked(saved)}


def _implied_hold_outs(saved: Saved) -> Saved:
    """Return the conditions that the names of a result's splits stood for."""
    benchmark = benchmark_named(saved.get("benchmark", DEFAULT_BENCHMARK))
    if "length" in saved["splits"]:
        conditions = benchmark.conditions(saved["splits"])
    else:
        default_set = next(iter(benchmark.sets.values()))
        conditions = benchmark.conditions(default_set.splits)
    adverbs = saved["data"].get("held_out")
    if isinstance(adverbs, list):
        conditions |= {name: {"adverb": name} for name in adverbs}
    return conditions


def _training_seed(saved: Saved) -> int | None:
    if saved.get("agent") == "random":
        return saved.get("seed", 0)
    if saved.get("training"):
        return saved["training"]["settings"]["seed"]
    return None


def result_to_3(saved: Saved) -> Saved:
    """Migrate a result."""
    training, agent = saved.get("training"), str(saved.get("agent") or "")
    kind = training["kind"] if training else agent
    sections = [each for each in saved.get("sections", ()) if each["kind"] != "BarSection"]
    if training and kind in _OUR_DESIGNS and not sections:
        sections = [{"kind": "NoteSection", "title": "Built in", "text": _BUILT_IN}]

    from_the_command = saved.get("command", "").startswith("gscan evaluate")
    defaults = {
        "benchmark": DEFAULT_BENCHMARK,
        "held_out": _implied_hold_outs(saved),
        "training_seed": _training_seed(saved),
        "opened_as": [agent] if from_the_command else [],
    }
    changes = {
        "label": saved.get("label") or kind,
        "training": _training(training) if training else None,
        "code": None if _is_own_code(kind) else {},
        "observation_asked": saved.get("observation"),
        "seed": saved.get("seed") or 0,
        "sections": sections,
        "splits": {name: _split_scores(each, saved) for name, each in saved["splits"].items()},
    }
    kept = {key: value for key, value in saved.items() if key != "job"}
    return defaults | kept | changes
