"""What is built into our design of the transformer, for its scores to say."""

from gscan_env import NoteSection, Result, Section

_LIGHT = (
    "Our design, not Qiu et al.'s: it attends over the occupied cells alone, and has each one's "
    "row and column, and a learned bias for each offset between two."
)
_RELATIONAL = " Each cell also scores those offsets itself, and first attends to cells like it."


def sections(result: Result) -> list[Section]:
    settings = result.training["settings"]
    if settings["design"] == "paper":
        return []
    return [NoteSection("Built in", _LIGHT + (_RELATIONAL if settings.get("relational") else ""))]
