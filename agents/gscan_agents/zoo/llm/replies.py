"""Gets the replies of a scoring, from the server or from the cache, and counts them.

New weights can be served under an old name, so a cached reply may be another model's. By default,
one is therefore used only to finish the scoring that received it.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple, TypeVar

from gscan_agents.zoo.llm.cache import ReplyCache, digest
from gscan_agents.zoo.llm.client import Client, FieldsChangedError
from gscan_agents.zoo.llm.completion import Completion, Messages
from gscan_env import GscanError
from gscan_env.chat import read_reply
from gscan_env.toolkit import progress_bar

# Before a scoring is resumed, so many of its requests are sent again, to see whether the same
# model still answers.
_CHECKED_REPLIES = 5
# The share of them that may differ, since servers are not quite deterministic at temperature 0.
_TOLERATED_SHARE = 0.2

T = TypeVar("T")


class _Received(NamedTuple):
    request_name: str
    completion: Completion
    reused: bool


class Replies:
    """The source of a policy's replies.

    Args:
        client: sends the requests.
        cache: stores the replies.
        workers: the number of requests that are sent at a time.
        reuse: whether every cached reply is used, and not only those of an interrupted scoring.
    """

    def __init__(self, client: Client, cache: ReplyCache, workers: int, reuse: bool) -> None:
        self._client = client
        self._cache = cache
        self._workers = workers
        self._reuse = reuse
        # The client may adapt its fields, but a rerun starts from these again.
        self._given_fields = dict(client.fields)
        self._received: list[_Received] = []
        self._model_is_checked = False

    def begin_scoring(self, description: Any) -> None:
        """Begin to count anew. `description` is plain data that tells this scoring from others."""
        self._received = []
        self._model_is_checked = False
        self._cache.begin_scoring([self._given_fields, description])

    def end_scoring(self) -> None:
        """Mark the scoring as finished, so that the next one asks the server again."""
        self._cache.end_scoring()

    def may_reuse(self, conversations: Sequence[Messages]) -> bool:
        """Whether the cache may spare the server some of these conversations."""
        return self._reuse or any(self._cache.is_resumable(each) for each in conversations)

    def get(self, conversations: Sequence[Messages]) -> list[Completion]:
        """Return a reply to each conversation. Equal conversations share one request."""
        self._cache.check_writable()
        keys = [digest(messages) for messages in conversations]
        distinct = dict(zip(keys, conversations, strict=True))

        received = {}
        if not (self._reuse or self._model_is_checked):
            received = self._check_model(distinct)
        remaining = {key: each for key, each in distinct.items() if key not in received}
        received |= self._in_parallel(self._get_one, remaining)

        self._received += received.values()
        self._check_that_prompts_fit()
        return [received[key].completion for key in keys]

    def _get_one(self, messages: Messages) -> _Received:
        """Return the reply from the cache if that is allowed, and otherwise from the server."""
        while True:
            fields = self._client.fields
            name = self._cache.name(fields, messages)
            if self.may_reuse([messages]):
                cached = self._cache.load(fields, messages)
                if cached:
                    return _Received(name, cached, reused=True)
            try:
                completion = self._client.ask(fields, messages)
            except FieldsChangedError:
                continue  # the request now has another name, under which it may be cached
            self._cache.store(fields, messages, completion)
            return _Received(name, completion, reused=False)

    def _ask_server(self, messages: Messages) -> Completion:
        while True:
            try:
                return self._client.ask(self._client.fields, messages)
            except FieldsChangedError:
                continue

    def _check_model(self, conversations: Mapping[str, Messages]) -> dict[str, _Received]:
        """Repeat a few requests of an interrupted scoring, and restart it if the replies differ.

        Returns:
            The new replies, by the keys of their conversations.
        """
        resumable = [key for key, each in conversations.items() if self._cache.is_resumable(each)]
        checked = {key: conversations[key] for key in resumable[:_CHECKED_REPLIES]}
        if not checked:
            return {}

        completions = self._in_parallel(self._ask_server, checked)
        fields = self._client.fields
        changed = 0
        for key, messages in checked.items():
            earlier = self._cache.load(fields, messages)
            if earlier and _differ(earlier, completions[key], fields):
                changed += 1
        if changed > _TOLERATED_SHARE * len(checked):
            self._cache.restart_scoring()
            print(
                f"This scoring was interrupted before, but {changed} of {len(checked)} repeated "
                "requests now get another reply, so it starts again. If the model is the same, "
                "stop it and add --set reuse=true.",
                file=sys.stderr,
            )
        self._model_is_checked = True

        received = {}
        for key, messages in checked.items():
            self._cache.store(fields, messages, completions[key])
            name = self._cache.name(fields, messages)
            received[key] = _Received(name, completions[key], reused=False)
        return received

    def _in_parallel(
        self, work: Callable[[Messages], T], conversations: Mapping[str, Messages]
    ) -> dict[str, T]:
        """Apply `work` to each conversation. The first failure cancels those not yet begun."""
        pool = ThreadPoolExecutor(self._workers)
        self._client.stopping.clear()
        try:
            futures = {key: pool.submit(work, each) for key, each in conversations.items()}
            with progress_bar("asking the model", len(futures)) as advance:
                for future in as_completed(futures.values()):
                    future.result()
                    advance(1)
            return {key: future.result() for key, future in futures.items()}
        finally:
            self._client.stopping.set()
            pool.shutdown(cancel_futures=True)

    def _check_that_prompts_fit(self) -> None:
        """Raise if every prompt so far was too long. A score of 0 would hide a bad setting."""
        completions = [each.completion for each in self._received]
        if all(each.rejection and each.finish_reason == "model_length" for each in completions):
            raise GscanError(
                f"no prompt fits into the model's context: {completions[0].rejection}. Lower "
                "shots or max_tokens, or serve the model with a longer context"
            )

    @property
    def fields(self) -> dict[str, Any]:
        """What the requests held besides their messages."""
        return self._client.fields

    @property
    def reused(self) -> int:
        """The number of replies that came from the cache."""
        return sum(each.reused for each in self._received)

    @property
    def sent(self) -> int:
        """The number of requests that the server answered. Retries are not counted."""
        return len(self._received) - self.reused

    @property
    def tokens(self) -> dict[str, int]:
        """The tokens of all prompts and replies, those from the cache included."""
        completions = [each.completion for each in self._received]
        return {
            "prompt_tokens": sum(each.prompt_tokens or 0 for each in completions),
            "completion_tokens": sum(each.completion_tokens or 0 for each in completions),
        }

    @property
    def served_models(self) -> list[str]:
        """The names of the models that answered, as the server gave them."""
        completions = [each.completion for each in self._received]
        return sorted({each.model or "unknown" for each in completions if not each.rejection})

    @property
    def digest(self) -> str:
        """A digest of all requests and their replies, whatever their order."""
        pairs = {(each.request_name, each.completion.reply or "") for each in self._received}
        return digest(sorted(pairs))


def _differ(earlier: Completion, now: Completion, fields: Mapping[str, Any]) -> bool:
    """Whether two replies to one request suggest that they are from different models."""
    if earlier.model != now.model:
        return True
    is_sampled = fields.get("temperature") != 0
    if is_sampled or earlier.reply == now.reply:
        return False

    # Other words around the same actions are no sign of another model.
    actions = read_reply(now.as_reply())
    return isinstance(actions, str) or actions != read_reply(earlier.as_reply())
