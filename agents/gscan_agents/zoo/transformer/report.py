"""What is built into our design of the transformer, for its scores to say."""

from gscan_env import NoteSection, Result, Section

_LIGHT = (
    "Our design, not Qiu et al.'s: it attends over the occupied cells alone, and has each one's "
    "row and column, and a learned bias for each offset between two."
)
_ADDITIONS = {
    "relational": "Each cell also scores those offsets itself, and first attends to cells like it.",
    "by_channel": "The command acts on each channel of the grid apart from the others.",
}


def sections(result: Result) -> list[Section]:
    settings = result.training["settings"]
    if settings["design"] == "paper":
        return []
    added = [text for name, text in _ADDITIONS.items() if settings.get(name)]
    return [NoteSection("Built in", " ".join([_LIGHT, *added]))]
