"""What a pipeline adds to a report: what is built in, the overlaps, and each module's score."""

from gscan_env import NoteSection, Result, Section, TableSection

BUILT_IN = {
    "light": "Our design, not Ruis and Lake's: words are summed vectors, navigation and "
    "transformation read the last word alone, and interaction is handed the target's attributes "
    "and the free cells. Modules learn from labels for their own step.",
    "paper": "Our design, not Ruis and Lake's: modules are handed embedded offsets to the target, "
    "and interaction its marked cell. Modules learn from labels for their own step.",
    "original": "As in Ruis and Lake's model, modules learn from labels for their own step.",
}
"""The note beside the scores: for our two designs, and for the published one."""


def sections(result: Result) -> list[Section]:
    """Return a note on each split that has an overlap, and the table of the modules' scores."""
    return [*_overlap_notes(result), *_module_table(result)]


def _overlap_notes(result: Result) -> list[Section]:
    notes: list[Section] = []
    for split, scores in result["splits"].items():
        percent = round(scores.get("overlap", {}).get("percent", 0))
        if percent > 0:
            text = f"one of the extra adverbs answers {percent}% of {split} as it is."
            notes.append(NoteSection("Overlap", text))
    return notes


def _module_table(result: Result) -> list[Section]:
    header = []
    rows = []
    for split, scores in result["splits"].items():
        if "modules" in scores:
            header = ["split", *scores["modules"]]
            cells = [
                f"{module['exact_match']:.2f} ({module['failures_caused']:,})"
                for module in scores["modules"].values()
            ]
            rows.append([split, *cells])

    if not rows:
        return []
    title = "Each module's exact match on true inputs, and in brackets the failures it caused"
    return [TableSection(title, header, rows, in_terminal=True)]
