"""For language models: one prompt and one reader of replies, for scoring and for fine-tuning."""

from gscan_env.chat.dialogue import Conversation
from gscan_env.chat.environment import ChatEnvironment
from gscan_env.chat.prompt import TEMPLATE, USUAL_SHOTS, Prompt, prompt_for, text_of
from gscan_env.chat.replies import CUT_OFF, FAULTS, REFUSED, Reply, read_reply, reply_caveats
from gscan_env.chat.tuning import export_chats, reply_reward

__all__ = [
    "CUT_OFF",
    "FAULTS",
    "REFUSED",
    "TEMPLATE",
    "USUAL_SHOTS",
    "ChatEnvironment",
    "Conversation",
    "Prompt",
    "Reply",
    "export_chats",
    "prompt_for",
    "read_reply",
    "reply_caveats",
    "reply_reward",
    "text_of",
]
