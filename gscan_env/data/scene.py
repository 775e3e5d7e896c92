"""Old names, until their users import them from checks.py."""

from gscan_env.data.checks import MAX_ACTIONS, command_words, number

__all__ = ["MAX_ACTIONS", "command_words", "number"]
