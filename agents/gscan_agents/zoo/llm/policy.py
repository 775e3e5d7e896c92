"""The policy behind `gscan evaluate llm`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from gscan_agents.zoo.llm.cache import ReplyCache
from gscan_agents.zoo.llm.client import Client
from gscan_agents.zoo.llm.completion import Messages
from gscan_agents.zoo.llm.replies import Replies
from gscan_env import Examples, GscanError, NoteSection, Result, Rollouts, Section, Task
from gscan_env.chat import (
    FAULTS,
    TEMPLATE,
    USUAL_SHOTS,
    Conversation,
    Prompt,
    reply_caveats,
    text_of,
)
from gscan_env.toolkit import cache_folder, row_of, warn_if_ignored

_CHARACTERS_PER_TOKEN = 3.5  # only for the estimate that is printed before a scoring
# The fields of a request that its `request` setting may not replace.
_RESERVED_FIELDS = {"messages", "model", "stream", "n"}


class LanguageModel:
    """A policy that holds one conversation with a language model for each example.

    Args:
        task: the sizes and the words of the data.
        train_split: where the solved examples come from.
        base_url: an OpenAI-compatible server, as in http://localhost:8000/v1.
        model: the name of the model on that server.
        key_variable: the environment variable that holds the server's key.
        observation: whether the scene is sent as text or as a picture.
        turns, shots, support, seed, explain_adverbs, template: as for `gscan_env.chat.Prompt`.
        temperature, max_tokens: sent with each request, unless they are None.
        request: further fields of each request.
        workers: the number of requests that are sent at a time.
        retries: how often a failed request is sent again.
        timeout: the seconds that one request may take.
        replies: the folder in which replies are cached. By default it is in gscan's cache.
        reuse: use every cached reply. By default, only an interrupted scoring uses its own.

    Example:
        >>> settings = {"base_url": "http://localhost:8000/v1", "model": "NAME"}
        >>> policy = load_agent("llm", data, settings=settings)
        >>> result = evaluate(policy, data, "A", limit=100)
    """

    neutral_settings = ("key_variable", "workers", "retries", "timeout", "replies", "reuse")
    costly = True

    def __init__(
        self,
        task: Task,
        train_split: Examples | None,
        base_url: str,
        model: str,
        key_variable: str | None = None,
        observation: Literal["text", "pixels"] = "text",
        turns: Literal["one", "many"] = "one",
        shots: int = USUAL_SHOTS,
        support: int = 0,
        seed: int = 0,
        explain_adverbs: bool = False,
        template: str = TEMPLATE,
        temperature: float | None = 0.0,
        max_tokens: int | None = None,
        request: dict[str, Any] | None = None,
        workers: int = 8,
        retries: int = 5,
        timeout: float = 600.0,
        replies: str | None = None,
        reuse: bool = False,
    ) -> None:
        if retries < 0 or workers < 1 or timeout <= 0:
            raise GscanError("retries must be at least 0, and workers and timeout must be above 0")
        if support:
            warn_if_ignored(
                "support sets are shown in their place", {"shots": shots not in (0, USUAL_SHOTS)}
            )

        self.observation = observation
        self._support_size = support
        self._explain_adverbs = explain_adverbs
        self._prompt = Prompt(
            task, train_split, shots, support, seed, explain_adverbs, template, turns
        )
        self.shown: list[Examples] = []
        """Where the solved examples come from. Leak checks treat these as training data."""
        if self._prompt.shots:
            self.shown = [self._prompt.shots]
        elif self._prompt.support and train_split:
            self.shown = [train_split]

        fields = _request_fields(model, temperature, max_tokens, request or {})
        client = Client(base_url, key_variable, fields, retries, timeout)
        folder = Path(replies).expanduser() if replies else cache_folder() / "replies"
        self._replies = Replies(client, ReplyCache(folder, client.url, seed), workers, reuse)

        self._unannounced = 0  # the examples of a scoring whose cost has yet to be printed
        self._batch: list[Conversation] = []
        self._undiagnosed: list[Conversation] = []  # in the order in which they are scored
        self._cut_prompts: set[Conversation] = set()
        self._rejections: dict[Conversation, str] = {}

    def expect(self, count: int) -> None:
        """Begin a scoring of so many examples, or take it up again if it was interrupted."""
        self._unannounced = count
        self._undiagnosed = []
        self._cut_prompts = set()
        self._rejections = {}
        self._replies.begin_scoring([count, self.observation, self._prompt_record()])

    def reset(self, observation: Any) -> None:
        """Start a conversation for each row of a new batch."""
        for conversation in self._batch:
            conversation.messages.clear()  # from here on, only its fault is needed
        rows = observation["command"] if isinstance(observation, dict) else observation
        self._batch = [Conversation(self._prompt) for _ in rows]
        self._undiagnosed += self._batch

    def act(self, observation: Any) -> list[int]:
        """Return each row's next action. Rows that have run out of actions ask the model."""
        questions: dict[Conversation, Messages] = {}
        for row, conversation in enumerate(self._batch):
            if conversation.waits:
                questions[conversation] = conversation.ask(row_of(observation, row))
        if questions:
            self._ask(questions)
        return [conversation.act() for conversation in self._batch]

    def _ask(self, questions: dict[Conversation, Messages]) -> None:
        if self._unannounced:
            self._announce(self._unannounced, list(questions.values()))
            self._unannounced = 0

        completions = self._replies.get(list(questions.values()))
        for conversation, completion in zip(questions, completions, strict=True):
            conversation.hear(completion.as_reply())
            if completion.prompt_was_cut(questions[conversation]):
                self._cut_prompts.add(conversation)
            if completion.rejection:
                self._rejections[conversation] = completion.rejection

    def _announce(self, count: int, first_questions: list[Messages]) -> None:
        """Print what a scoring of `count` examples will cost, judging by its first questions."""
        characters = sum(len(text_of(each)) for each in first_questions) / len(first_questions)
        tokens = count * characters / _CHARACTERS_PER_TOKEN

        requests = f"{count:,} requests"
        if self._prompt.turns == "many":
            requests += ", and one more for each further turn"
        opening = "This takes"
        if self._replies.may_reuse(first_questions):
            opening = "Cached replies are used where possible. Without them, this would take"
        print(
            f"{opening} {requests}: about {tokens:,.0f} tokens of text, besides pictures and "
            "replies.",
            file=sys.stderr,
        )

    def diagnose(self, rollouts: Rollouts) -> dict[str, Any]:
        """Return the number of replies with each fault in one split, and the split's caveats."""
        # This is only called once every split has all its actions.
        self._replies.end_scoring()
        conversations = self._undiagnosed[: len(rollouts)]
        del self._undiagnosed[: len(rollouts)]

        faults = Counter(conversation.fault for conversation in conversations)
        counts = {fault: faults[fault] for fault in FAULTS}
        return {**counts, "caveats": reply_caveats(counts) + self._server_caveats(conversations)}

    def _server_caveats(self, conversations: list[Conversation]) -> list[str]:
        caveats = []
        rejections = [self._rejections[each] for each in conversations if each in self._rejections]
        if rejections:
            caveats.append(
                f"The server rejected {len(rejections):,} prompts, the first with: {rejections[0]}"
            )
        cut = len(self._cut_prompts.intersection(conversations))
        if cut:
            caveats.append(
                f"The server seems to have cut {cut:,} prompts short: it counted too few tokens."
            )
        models = self._replies.served_models
        if len(models) > 1:
            caveats.append(f"The replies are from several models: {', '.join(models)}.")
        return caveats

    @property
    def identity(self) -> dict[str, Any]:
        """The models that answered. Results from different ones are never averaged."""
        models = self._replies.served_models
        return {"served model": models} if models else {}

    @property
    def answers_id(self) -> str:
        """A digest of the replies. Seeds that share all their replies count as one run."""
        return self._replies.digest

    @property
    def usage(self) -> dict[str, int]:
        """How many replies came from the server, and how many from the cache."""
        return {"requests sent": self._replies.sent, "replies reused": self._replies.reused}

    @property
    def result_entries(self) -> dict[str, Any]:
        """What was sent to the model, which models answered, and the tokens that this took."""
        prompt = self._prompt_record()
        served = {
            "served_by": self._replies.served_models,
            "usage": self._replies.tokens | {"requests": self._replies.sent},
        }
        solved_examples = self._support_size or len(prompt["shots"])
        return {
            "language_model": prompt | self._replies.fields | served,
            "budget": f"{solved_examples} shots",
        }

    def _prompt_record(self) -> dict[str, Any]:
        shots = self._prompt.shots
        support = {}
        if self._prompt.support:
            # The policy sees no answer, so it cannot leave near-copies out. Since all of train
            # counts as shown, a split that has any gets a caveat.
            drawing = {"examples": self._support_size, "rule": "rarest words first"}
            support = self._prompt.support.record | drawing
        return {
            "shots": shots.indices.tolist() if shots else [],
            "support": support,
            "explain_adverbs": self._explain_adverbs,
            "prompt": self._prompt.filled("{observation}", "text"),
        }

    def report_sections(self, result: Result) -> list[Section]:
        """Return the note that describes the model and its prompt in a report."""
        about = result["language_model"]
        model = about["model"]
        other_names = [name for name in about["served_by"] if name != model]
        if other_names:
            model += f", served as {' and '.join(other_names)}"
        explains = "explains" if about["explain_adverbs"] else "does not explain"

        text = f"{model}, with {result['budget']}. The prompt {explains} the adverbs."
        if self._replies.reused:
            text += f" {self._replies.reused:,} replies were reused from the cache."
        return [NoteSection("Language model", text)]


def _request_fields(
    model: str, temperature: float | None, max_tokens: int | None, request: dict[str, Any]
) -> dict[str, Any]:
    """Return all that a request holds besides its messages."""
    reserved = _RESERVED_FIELDS.intersection(request)
    if reserved:
        raise GscanError(f"request cannot set {', '.join(sorted(reserved))}; leave that out")
    fields = {"model": model, "temperature": temperature, "max_tokens": max_tokens} | request
    return {name: value for name, value in fields.items() if value is not None}
