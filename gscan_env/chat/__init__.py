"""For language models: one prompt and one reader of replies, for scoring and for fine-tuning."""

from gscan_env.chat.dialogue import Conversation
from gscan_env.chat.prompt import TEMPLATE, USUAL_SHOTS, Prompt
from gscan_env.chat.replies import FAULTS, Reply, read_reply, reply_caveats
from gscan_env.chat.tuning import ChatEnvironment, export_chats, prompt_for, reply_reward

__all__ = [
    "FAULTS",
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
]
