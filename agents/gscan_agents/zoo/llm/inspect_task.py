"""`inspect eval gscan_agents/gscan`, with the prompt, reader and rules of `gscan evaluate llm`."""

from functools import partial
from typing import Any, Literal

import inspect_ai
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from gscan_env import GscanEnv
from gscan_env.chat import FAULTS, TEMPLATE, USUAL_SHOTS, Conversation, Prompt, Reply, prompt_for

_FINISH_REASONS = {"max_tokens": "length", "model_length": "length"}
_MEASURES = ("exact_match", "goal_reached")


def _message(content: Any) -> ChatMessageUser:
    if not isinstance(content, str):
        content = [
            ContentText(text=part["text"])
            if part["type"] == "text"
            else ContentImage(image=part["image_url"]["url"])
            for part in content
        ]
    return ChatMessageUser(content=content)


@solver
def converse(make_env: Any, prompt: Prompt) -> Solver:
    """Plays one episode, and asks the model whenever the conversation has run out of actions."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env, talk, over = make_env(), Conversation(prompt), False
        observation = env.reset(options={"index": state.metadata["row"]})[0]
        state.messages = []
        while not over:
            if talk.waits:
                state.messages.append(_message(talk.ask(observation)[-1]["content"]))
                state = await generate(state)
                reason = state.output.stop_reason
                talk.hear(Reply(state.output.completion, _FINISH_REASONS.get(reason, reason)))
            observation, _, terminated, truncated, info = env.step(talk.act())
            over = terminated or truncated
        outcome = {name: info[name] for name in _MEASURES} | {talk.fault: True}
        state.store.set("outcome", [name for name, holds in outcome.items() if holds])
        return state

    return solve


@scorer(metrics={"*": [mean()]})
def episode() -> Scorer:
    """An episode that one of Inspect's limits ended has no outcome, and counts as cut off."""

    async def score(state: TaskState, target: Target) -> Score:
        outcome = state.store.get("outcome", ["cut_off"])
        return Score(value={name: float(name in outcome) for name in (*_MEASURES, *FAULTS)})

    return score


def gscan(
    split: str = "A",
    observation: Literal["text", "pixels"] = "text",
    turns: Literal["one", "many"] = "one",
    shots: int = USUAL_SHOTS,
    support: int = 0,
    seed: int = 0,
    explain_adverbs: bool = False,
    template: str = TEMPLATE,
    limit: int | None = None,
    **data: Any,
) -> inspect_ai.Task:
    """One split. Further arguments are those of `gSCAN-v0`, such as `dataset`, `k` or `filter`."""
    examples = GscanEnv(split, **data).examples.sample(limit)
    make_env = partial(GscanEnv, split, examples, observation=observation)
    options = {"support": support, "seed": seed, "template": template, "turns": turns}
    prompt = prompt_for(examples, shots=shots, explain_adverbs=explain_adverbs, **options)
    rows = enumerate(zip(examples.indices.tolist(), examples.command_ids, strict=True))
    samples = MemoryDataset(
        [
            Sample(" ".join(examples.commands[c]), id=i, metadata={"row": row})
            for row, (i, c) in rows
        ]
    )
    samples.shuffle(seed=0)  # Inspect's --limit takes the first ones, and a split is sorted
    about = {"split": examples.name, "data": examples.dataset and examples.dataset.fingerprint}
    return inspect_ai.Task(
        samples, solver=converse(make_env, prompt), scorer=episode(), metadata=about
    )


# Inspect puts the package's name in front, unless the package is installed from a checkout.
inspect_ai.task(name="gscan_agents/gscan")(gscan)
inspect_ai.task(gscan)
