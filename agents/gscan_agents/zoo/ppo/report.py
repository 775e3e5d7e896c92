"""What is built into the PPO agent, for its scores to say."""

from gscan_env import NoteSection, Result, Section

_PRIORS = (
    "Our design, on the features of the imitation agent: a pointer matches words to an object's "
    "attributes, and the policy sees the way to that object at every step."
)


def sections(result: Result) -> list[Section]:
    return [NoteSection("Built in", _PRIORS)]
