"""What the inducer adds to a report: its priors and its rules."""

from gscan_env import NoteSection, Result, Section, TextSection

_PRIORS = (
    "Our design: it is given the world's rules, the senses that a word can have, and the language "
    "in which adverbs are programs. It learns which word means what."
)


def sections(result: Result) -> list[Section]:
    rules = result.get("analysis", {}).get("explanation")
    note = NoteSection("Built in", _PRIORS)
    return [note, TextSection("What it has learned", rules)] if rules else [note]
