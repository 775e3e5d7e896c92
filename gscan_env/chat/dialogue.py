"""The conversation with a language model about one example."""

from collections import deque
from typing import Any

from gscan_env.chat.prompt import Message, Prompt
from gscan_env.chat.replies import Reply, read_reply
from gscan_env.core.actions import Action, action_of


class Conversation:
    """Turns observations into messages, and a model's replies into actions.

    It sends nothing itself, so any client can carry its messages. Before each step, check `waits`.
    If it is true, send the messages of `ask`, and give the reply to `hear`. Then call `act`.

    Args:
        prompt: writes the messages, and says whether the model has one turn or many.

    Example:
        >>> env = GscanEnv("dev", observation="text")
        >>> conversation = Conversation(prompt_for(env.examples))
        >>> observation, info = env.reset(seed=0)
        >>> messages = conversation.ask(observation)
        >>> conversation.hear(Reply("Actions: turn left, walk"))
        >>> [conversation.act().text for _ in range(3)]
        ['turn left', 'walk', 'done']
    """

    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._pending_actions: deque[Action] = deque()
        self.messages: list[Message] = []
        """The messages so far, in the form of OpenAI's chat API."""
        self.fault = ""
        """One of `FAULTS` if a reply gave no actions, which ends the conversation."""
        self.ended = False
        """Whether the action DONE has been taken."""

    @property
    def waits(self) -> bool:
        """Whether it needs a reply from the model before it can act."""
        return not (self._pending_actions or self.fault or self.ended)

    def ask(self, observation: Any) -> list[Message]:
        """Add a message that shows an observation, and return all messages so far."""
        if self.messages:
            self.messages.append(self._prompt.next(observation))
        else:
            self.messages.append(self._prompt.first(observation))
        return list(self.messages)

    def hear(self, reply: Reply) -> None:
        """Take the model's reply to the messages that `ask` returned."""
        reading = read_reply(reply, keep_done=True)
        self.messages.append({"role": "assistant", "content": reply.text or ""})
        if isinstance(reading, str):
            self.fault = reading
            return

        self._pending_actions.extend(action_of(name) for name in reading)
        if self._prompt.turns == "one":
            self._pending_actions.append(Action.DONE)

    def act(self) -> Action:
        """Return the model's next action.

        After a fault this is always STAY. The episode then runs into its step limit without a
        DONE, so the actions before the fault earn nothing.
        """
        if not self._pending_actions:
            return Action.STAY

        action = self._pending_actions.popleft()
        if action == Action.DONE:
            self.ended = True
        return action
