"""A server's answer to one request."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field

from gscan_env.chat import Reply, text_of

Messages = Sequence[dict[str, Any]]
"""A conversation, in the form of OpenAI's chat API."""

# Servers have no common error code for a prompt that is too long, so their words are matched.
_CONTEXT_OVERFLOW = re.compile(
    r"""
    context[ _](length|size|window)
    | maximum\ (model|prompt)\ length
    | prompt\ is\ too\ long
    | input\ token\ count
    | `inputs`\ (tokens|must\ have\ less)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_context_overflow(error_message: str) -> bool:
    """Whether a server's error says that a conversation does not fit into the model's context."""
    return bool(_CONTEXT_OVERFLOW.search(error_message))


class Completion(BaseModel):
    """The model's reply, with what the server says about it. The cache stores these fields."""

    reply: str | None
    finish_reason: str | None = None
    refusal: str | None = None
    model: str | None = None
    """The model that answered. It may have another name than the one that was asked for."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    rejection: str | None = Field(default=None, exclude=True)
    """The server's error, if it rejected this one prompt, so that no model saw it."""

    @classmethod
    def from_response(cls, body: Mapping[str, Any]) -> "Completion":
        """Read the JSON body of a chat completion."""
        choice = body["choices"][0]
        message = choice.get("message") or {}
        usage = body.get("usage") or {}
        return cls(
            reply=text_of([message]),
            finish_reason=choice.get("finish_reason"),
            refusal=message.get("refusal"),
            model=body.get("model"),
            prompt_tokens=usage.get("prompt_tokens"),
            completion_tokens=usage.get("completion_tokens"),
        )

    def as_reply(self) -> Reply:
        """Return the part that `read_reply` reads."""
        return Reply(self.reply, self.finish_reason, self.refusal)

    def prompt_was_cut(self, messages: Messages) -> bool:
        """Whether the server silently shortened the messages that it was sent.

        No tokenizer makes fewer tokens than a text has words, so a smaller count proves a cut.
        """
        if not self.prompt_tokens:
            return False
        return self.prompt_tokens < len(text_of(messages).split())
