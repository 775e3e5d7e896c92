"""What a pipeline adds to a report: its priors, each module's score, and the experiments."""

from collections.abc import Iterator, Mapping
from typing import Any

from gscan_env import BarSection, NoteSection, Result, Section, TableSection
from gscan_env.toolkit import ADVERB_TYPES

_PRIORS = {
    "light": "Our design, not Ruis and Lake's: words are summed vectors, navigation and "
    "transformation read the last word alone, and interaction is handed the target's attributes "
    "and the free cells. Modules learn from labels for their own step.",
    "paper": "Our design, not Ruis and Lake's: modules are handed embedded offsets to the target, "
    "and interaction its marked cell. Modules learn from labels for their own step.",
    "original": "As in Ruis and Lake's model, modules learn from labels for their own step.",
}


def _modules(result: Result) -> Iterator[Section]:
    scored = {name: s["modules"] for name, s in result["splits"].items() if "modules" in s}
    if scored:
        rows = [
            [split, *(f"{m['exact_match']:.2f} ({m['failures_caused']:,})" for m in each.values())]
            for split, each in scored.items()
        ]
        title = "Each module's exact match on true inputs, and in brackets the failures it caused"
        yield TableSection(title, ["split", *next(iter(scored.values()))], rows, in_terminal=True)


def _kind_of_adverbs(settings: Mapping[str, Any]) -> str:
    missing = [name for name in ADVERB_TYPES if name not in settings["keep_types"]]
    if settings["program"]:
        return "one given program"
    if settings.get("drop_alike"):
        return "all, less those that overlap"
    if settings["drop_within"] is not None:
        return f"all, less within {settings['drop_within']} edits"
    if missing:
        return f"no {missing[0]}" if len(missing) == 1 else f"only {settings['keep_types']}"
    return "all" if settings["adverbs"] else "none"


def _experiments(result: Result, title: str) -> Iterator[Section]:
    settings, k = result.training["settings"], result["data"].get("k") or 0
    count, kind = settings["adverbs"], _kind_of_adverbs(settings)
    splits = ("cautiously", "pull_spinning")
    if not set(splits) <= set(result["splits"]):
        return
    if k == 5 and kind in ("all", "none"):
        yield BarSection(title, "extra adverbs", str(count), count, splits)
    if count == 150 and kind == "all":
        yield BarSection(title, "k", str(k), k, splits)
    if k == 5 and count in (0, 150):
        yield BarSection(title, "kinds of extra adverbs", kind, 0, splits)


def _overlaps(result: Result) -> Iterator[Section]:
    for name, scores in result["splits"].items():
        if percent := round(scores.get("overlap", {}).get("percent", 0)):
            text = f"one of the extra adverbs answers {percent}% of {name} as it is."
            yield NoteSection("Overlap", text)


def sections(result: Result) -> list[Section]:
    design = result.training["settings"].get("design", "original")
    title = f"Adverb augmentation, {'as published' if design == 'original' else 'our design'}"
    note = NoteSection("Built in", _PRIORS[design])
    return [note, *_overlaps(result), *_modules(result), *_experiments(result, title)]
