"""What a pipeline adds to a report: its priors, its overlaps, and each module's score."""

from collections.abc import Iterator

from gscan_env import NoteSection, Result, Section, TableSection

BUILT_IN = {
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


def _overlaps(result: Result) -> Iterator[Section]:
    for name, scores in result["splits"].items():
        if percent := round(scores.get("overlap", {}).get("percent", 0)):
            text = f"one of the extra adverbs answers {percent}% of {name} as it is."
            yield NoteSection("Overlap", text)


def sections(result: Result) -> list[Section]:
    return [*_overlaps(result), *_modules(result)]
