"""The policy behind `gscan evaluate llm`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from gscan_agents.zoo.llm.server import Server, text_of
from gscan_env import Examples, GscanError, NoteSection, Result, Rollouts, Section, Task
from gscan_env.chat import FAULTS, TEMPLATE, USUAL_SHOTS, Conversation, Prompt, reply_caveats
from gscan_env.toolkit import cache_folder, row_of, warn_of_idle

_LETTERS_A_TOKEN = 3.5


class LanguageModel:
    """Holds a conversation for each example. The manual's page on language models has its settings.

    Args:
        base_url: the server, as in http://localhost:8000/v1.
        shots, support, seed, explain_adverbs, template, turns: as for `gscan_env.chat.Prompt`.
        request: further fields of each request.
    """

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
    ) -> None:
        if retries < 0 or workers < 1 or timeout <= 0:
            raise GscanError("retries is at least 0; workers and timeout are above 0")
        if taken := {"messages", "model", "stream", "n"}.intersection(request or {}):
            raise GscanError(f"request cannot set {', '.join(sorted(taken))}; leave that out")
        warn_of_idle(
            "support takes their place", {"shots": support and shots not in (0, USUAL_SHOTS)}
        )
        self.observation, self._workers, self._explains = observation, workers, explain_adverbs
        options = shots, support, seed, explain_adverbs, template, turns
        self._prompt = prompt = Prompt(task, train_split, *options)
        self.shown = [each for each in (prompt.shots, prompt.support and train_split) if each]
        self._support = prompt.support.record | {"examples": support} if prompt.support else {}
        fields = {"model": model, "temperature": temperature, "max_tokens": max_tokens} | (
            request or {}
        )
        fields = {key: value for key, value in fields.items() if value is not None}
        folder = Path(replies).expanduser() if replies else cache_folder() / "replies"
        self._server = Server(base_url, key_variable, fields, seed, folder, retries, timeout)
        self._talks: list[Conversation] = []
        self.expect(0)

    def expect(self, count: int) -> None:
        self._expected, self._cut, self._held = count, set[Conversation](), list[Conversation]()

    def _announce(self, messages: list[Any]) -> None:
        letters = sum(len(text_of(each)) for each in messages) / len(messages)
        count, self._expected = self._expected, 0
        more = ", and one more for each further turn" * (self._prompt.turns == "many")
        print(
            f"This takes {count:,} requests{more}: about {count * letters / _LETTERS_A_TOKEN:,.0f} "
            "tokens of text, besides pictures and replies. Kept replies are not asked for again.",
            file=sys.stderr,
        )

    def reset(self, observation: Any) -> None:
        for talk in self._talks:
            talk.messages.clear()  # only how it ended is needed from here on
        rows = observation["command"] if isinstance(observation, dict) else observation
        self._talks = [Conversation(self._prompt) for _ in rows]
        self._held += self._talks

    def act(self, observation: Any) -> list[int]:
        asked = {t: t.ask(row_of(observation, i)) for i, t in enumerate(self._talks) if t.waits}
        if asked and self._expected:
            self._announce(list(asked.values()))
        answers = self._server.replies(list(asked.values()), self._workers) if asked else []
        for talk, (reply, prompt_cut) in zip(asked, answers, strict=True):
            talk.hear(reply)
            self._cut |= {talk} if prompt_cut else set()
        return [talk.act() for talk in self._talks]

    def diagnose(self, rollouts: Rollouts) -> dict[str, Any]:
        talks, self._held = self._held[: len(rollouts)], self._held[len(rollouts) :]
        faults, cut = Counter(talk.fault for talk in talks), len(self._cut.intersection(talks))
        short = f"The server seems to have cut {cut:,} prompts short: it counted too few tokens."
        counts = {fault: faults[fault] for fault in FAULTS}
        return counts | {"caveats": reply_caveats(counts) + [short] * bool(cut)}

    @property
    def result_entries(self) -> dict[str, Any]:
        shots = self._prompt.shots.indices.tolist() if self._prompt.shots else []
        about = {"shots": shots, "support": self._support, "explain_adverbs": self._explains}
        about |= {"prompt": self._prompt.filled("{observation}", "text"), **self._server.record}
        budget = f"{self._support.get('examples', len(shots))} shots"
        return {"language_model": about, "budget": budget}

    def report_sections(self, result: Result) -> list[Section]:
        about = result["language_model"]
        adverbs = "explains" if about["explain_adverbs"] else "does not explain"
        others = [name for name in about["served_by"] if name != about["model"]]
        served = f", served as {' and '.join(others)}" * bool(others)
        text = (
            f"{about['model']}{served}, with {result['budget']}. The prompt {adverbs} the adverbs."
        )
        return [NoteSection("Language model", text)]
