"""What is built into the imitation agent, for its scores to say."""

from gscan_env import NoteSection, Result, Section

_PRIORS = (
    "Our design: a pointer matches words to an object's attributes and compares sizes, and the "
    "policy sees the way to that object from where it stands, at every step."
)


def sections(result: Result) -> list[Section]:
    return [NoteSection("Built in", _PRIORS)]
