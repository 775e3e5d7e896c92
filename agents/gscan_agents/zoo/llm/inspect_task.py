"""`inspect eval gscan_agents/gscan`, with the prompt, reader and rules of `gscan evaluate llm`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import inspect_ai
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, GenerateConfig, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from gscan_agents.zoo.llm.completion import is_context_overflow
from gscan_env import Examples, GscanEnv, GscanError
from gscan_env.chat import (
    CUT_OFF,
    FAULTS,
    TEMPLATE,
    USUAL_SHOTS,
    Conversation,
    Prompt,
    Reply,
    prompt_for,
)
from gscan_env.toolkit import warn_if_ignored

_INFO_MEASURES = ("exact_match", "goal_reached", "obeyed")
_MEASURES = (*_INFO_MEASURES, "command_reward")
# The arguments of `gSCAN-v0` that apply to each episode, and those that mean nothing here. All
# others choose the data.
_EPISODE_ARGUMENTS = ("max_steps", "view", "view_size")
_UNUSED_ARGUMENTS = ("reward", "endless", "render_mode")
# Inspect retries failed requests, but takes a reply that ends in an error for an answer.
_RETRIES = 5


def gscan(
    split: str = "A",
    observation: Literal["text", "pixels"] = "text",
    turns: Literal["one", "many"] = "one",
    shots: int = USUAL_SHOTS,
    support: int = 0,
    seed: int = 0,
    explain_adverbs: bool = False,
    template: str = TEMPLATE,
    temperature: float | None = 0.0,
    limit: int | None = None,
    **arguments: Any,
) -> inspect_ai.Task:
    """Return the Inspect task that scores a model on one split.

    Args:
        split: our name, the letter or the official key.
        observation, turns, shots, support, seed, explain_adverbs, template, temperature: as for
            `gscan evaluate llm`.
        limit: score the sample that `gscan evaluate --limit` draws.
        arguments: further arguments of `gSCAN-v0`, such as `dataset`, `k` or `filter`.

    Returns:
        A task with one sample for each example.

    Example:
        >>> inspect_ai.eval("gscan_agents/gscan", "openai/gpt-4o", task_args={"split": "H"})
    """
    unused = {name: arguments.pop(name, None) for name in _UNUSED_ARGUMENTS}
    warn_if_ignored("the task scores each example of the split once, by every measure", unused)
    examples = GscanEnv(split, **arguments).examples.sample(limit)
    episode = {name: arguments[name] for name in _EPISODE_ARGUMENTS if name in arguments}
    make_env = partial(
        GscanEnv, split, examples, reward="command", observation=observation, **episode
    )
    prompt = prompt_for(
        examples,
        shots=shots,
        support=support,
        seed=seed,
        explain_adverbs=explain_adverbs,
        template=template,
        turns=turns,
    )
    fingerprint = examples.dataset.fingerprint if examples.dataset else None
    return inspect_ai.Task(
        _samples(examples),
        solver=converse(make_env, prompt),
        scorer=episode_outcome(),
        config=GenerateConfig(temperature=temperature),
        metadata={"split": examples.name, "data": fingerprint},
    )


# Inspect treats a task by where its module lies. In a checkout, it would leave the package out of
# the task's name, and would make the task in this file's folder on a retry, where a relative
# `dataset` or `template` is not found. A task without a module is treated alike everywhere.
gscan.__module__ = None  # type: ignore[assignment]
inspect_ai.task(name="gscan_agents/gscan")(gscan)


def _samples(examples: Examples) -> MemoryDataset:
    """Return a sample for each example. Its id is the example's index in the whole split."""
    samples = []
    for row, index in enumerate(examples.indices.tolist()):
        command = " ".join(examples.commands[examples.command_ids[row]])
        samples.append(Sample(command, id=index, metadata={"row": row}))
    dataset = MemoryDataset(samples)
    dataset.shuffle(seed=0)  # Inspect's --limit takes the first samples, and a split is sorted
    return dataset


@solver
def converse(make_env: Callable[[], GscanEnv], prompt: Prompt) -> Solver:
    """Play one episode, and ask the model whenever the conversation has run out of actions."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = make_env()
        conversation = Conversation(prompt)
        observation, info = env.reset(options={"index": state.metadata["row"]})
        state.messages = []

        over = False
        while not over:
            if conversation.waits:
                question = conversation.ask(observation)[-1]
                state.messages.append(_inspect_message(question))
                conversation.hear(await _ask(state, generate))
            observation, reward, terminated, truncated, info = env.step(conversation.act())
            over = terminated or truncated

        outcome = {name: float(info[name]) for name in _INFO_MEASURES}
        outcome["command_reward"] = float(reward)  # it is all paid at the last step
        if conversation.fault:
            outcome[conversation.fault] = 1.0
        state.store.set("outcome", outcome)
        return state

    return solve


@scorer(metrics={"*": [mean()]}, name="episode")
def episode_outcome() -> Scorer:
    """Score each measure of an episode, and each fault of a reply, from 0 to 1."""

    async def score(state: TaskState, target: Target) -> Score:
        # An episode that one of Inspect's own limits ended has no outcome.
        outcome = state.store.get("outcome", {CUT_OFF: 1.0})
        return Score(value={name: outcome.get(name, 0.0) for name in (*_MEASURES, *FAULTS)})

    return score


async def _ask(state: TaskState, generate: Generate) -> Reply:
    """Return the model's reply to `state.messages`, to which Inspect also adds it."""
    for _ in range(1 + _RETRIES):
        try:
            await generate(state)
        except Exception as error:  # each of Inspect's providers raises its own kind
            # The whole text of Inspect's own error also quotes the conversation.
            message = getattr(error, "provider_message", None) or str(error)
            if is_context_overflow(message):
                return Reply(None, "model_length")
            raise

        reply = _reply_of(state.output)
        if not reply.failed:
            return reply
        state.messages.pop()
    raise GscanError(
        f"the server ended a reply with an error {1 + _RETRIES} times. Check the server, and go "
        "on with inspect eval-retry"
    )


def _reply_of(output: ModelOutput) -> Reply:
    """Convert Inspect's output. It reports any ending that it does not know as "unknown"."""
    refusal = None
    content = output.message.content
    if not isinstance(content, str):
        for part in content:
            if isinstance(part, ContentText) and part.refusal:
                refusal = part.text
    return Reply(output.completion, output.stop_reason, refusal)


def _inspect_message(message: Mapping[str, Any]) -> ChatMessageUser:
    """Convert a user's message from the form of OpenAI's chat API."""
    if isinstance(message["content"], str):
        return ChatMessageUser(content=message["content"])

    parts: list[Any] = []
    for part in message["content"]:
        if part["type"] == "text":
            parts.append(ContentText(text=part["text"]))
        else:
            parts.append(ContentImage(image=part["image_url"]["url"]))
    return ChatMessageUser(content=parts)
