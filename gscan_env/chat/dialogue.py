"""One example as a conversation, whoever carries its messages to the model."""

from collections import deque
from typing import Any

from gscan_env.chat.prompt import Message, Prompt
from gscan_env.chat.replies import Reply, read_reply
from gscan_env.core.world import Action, action_of


class Conversation:
    """While it `waits`, `ask` gives the messages to send, and `hear` takes the reply."""

    def __init__(self, prompt: Prompt) -> None:
        self._prompt, self._actions = prompt, deque[Action]()
        self.messages: list[Message] = []
        self.fault = ""
        """Why a reply gave no actions, which ends the conversation."""
        self.ended = False

    @property
    def waits(self) -> bool:
        """Whether it needs a reply before it can act."""
        return not (self._actions or self.fault or self.ended)

    def ask(self, observation: Any) -> list[Message]:
        """All messages so far, the last of which shows this observation."""
        self.messages.append(
            (self._prompt.next if self.messages else self._prompt.first)(observation)
        )
        return list(self.messages)

    def hear(self, reply: Reply) -> None:
        """Take the model's answer to `ask`."""
        self.messages.append({"role": "assistant", "content": reply.text or ""})
        if isinstance(reading := read_reply(reply, keep_done=True), str):
            self.fault = reading
        else:
            self._actions += [
                *map(action_of, reading),
                *[Action.DONE] * (self._prompt.turns == "one"),
            ]

    def act(self) -> Action:
        """After a fault it stays for ever, so that no actions before it can earn anything."""
        action = self._actions.popleft() if self._actions else Action.STAY
        self.ended |= action == Action.DONE
        return action
