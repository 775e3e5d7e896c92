"""The policy behind `gscan evaluate llm`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gscan_agents.zoo.llm import prompt
from gscan_agents.zoo.llm.server import Server
from gscan_env import Examples, GscanError, NoteSection, Planner, Result, Rollouts, Section, Task
from gscan_env.toolkit import Stream, cache_folder, warn_of_idle

_NO_ANSWER = ["stay"]
"""No demonstration is this."""


class LanguageModel(Planner):
    """Asks once for each example, for all of its actions.

    Args:
        base_url: the server, as in http://localhost:8000/v1. A key is read from OPENAI_API_KEY.
        shots: how many solved examples of train the prompt shows; `seed` draws them.
        explain_adverbs: add each adverb's program to the rules.
        template: a text, or its file, with the fields {rules}, {shots} and {observation}.
        temperature, max_tokens: None leaves them to the server.
        workers: requests at a time.
        retries: after a 429, a 5xx, a lost connection, or `timeout` seconds.
        replies: the folder in which replies are kept; by default one in the cache.
    """

    observation = "text"

    def __init__(
        self,
        task: Task,
        train_split: Examples | None,
        base_url: str,
        model: str,
        shots: int = 8,
        seed: int = 0,
        explain_adverbs: bool = False,
        template: str = prompt.TEMPLATE,
        temperature: float | None = 0.0,
        max_tokens: int | None = None,
        workers: int = 8,
        retries: int = 5,
        timeout: float = 600.0,
        replies: str | None = None,
    ) -> None:
        if min(shots, retries) < 0 or workers < 1 or timeout <= 0:
            raise GscanError("shots and retries are at least 0; workers and timeout are above 0")
        if shots > len(train_split or ()):
            raise GscanError(
                f"shots come from train, which has {len(train_split or ()):,} examples; lower shots"
            )
        self._task, self._workers = task, workers
        self._template = prompt.read_template(template)
        uses = ("shots", "shots", shots), ("rules", "explain_adverbs", explain_adverbs)
        for field, name, given in uses:
            idle = given and f"{{{field}}}" not in self._template
            warn_of_idle(f"the template has no {{{field}}}", {name: idle})
        picked = Stream(seed, "shots").permutation(len(train_split or ()))[:shots]
        self._fields = {
            "rules": prompt.rules_text(task, train_split, explain_adverbs),
            "shots": prompt.shots_text(train_split[picked], task) if train_split and shots else "",
        }
        request = {"model": model, "temperature": temperature, "max_tokens": max_tokens}
        request = {key: value for key, value in request.items() if value is not None}
        folder = Path(replies).expanduser() if replies else cache_folder() / "replies"
        self._server = Server(base_url, request, folder, retries, timeout)
        self._unreadable: set[str] = set()
        about: dict[str, Any] = {"shots": picked.tolist(), "explain_adverbs": explain_adverbs}
        about["prompt"] = self._prompt("{observation}")
        self.result_entries = {"language_model": request | about, "budget": f"{shots} shots"}

    def _prompt(self, question: str) -> str:
        return prompt.filled(self._template, self._fields | {"observation": question})

    def plan(self, observation: Sequence[str]) -> list[list[str]]:
        questions = prompt.questions(observation)
        prompts = [self._prompt(question) for question in questions]
        replies = self._server.replies(prompts, self._workers)
        plans = [prompt.read_reply(replies[each]) for each in prompts]
        self._unreadable |= {q for q, plan in zip(questions, plans, strict=True) if plan is None}
        return [plan or _NO_ANSWER for plan in plans]

    def diagnose(self, rollouts: Rollouts) -> dict[str, Any]:
        questions = prompt.questions_of(rollouts.examples, self._task)
        return {"unreadable": sum(question in self._unreadable for question in questions)}

    def report_sections(self, result: Result) -> list[Section]:
        about = result["language_model"]
        adverbs = "explains" if about["explain_adverbs"] else "does not explain"
        text = (
            f"{about['model']}, with {len(about['shots'])} shots. The prompt {adverbs} the adverbs."
        )
        return [NoteSection("Language model", text)]
