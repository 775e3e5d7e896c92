"""The result document, which `evaluate` returns and `--json` writes."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pydantic import ConfigDict, NonNegativeInt, PositiveInt, field_validator
from typing_extensions import TypedDict

from gscan_env.core.observation import WORLD_VIEW
from gscan_env.core.world import World
from gscan_env.data import worlds
from gscan_env.data.benchmark import Condition, benchmark_named
from gscan_env.data.conditions import canonical_text
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.world_entry import world_entry, world_from_entry
from gscan_env.data.selection import Examples
from gscan_env.evaluation.outcomes import exact_matches, example_columns
from gscan_env.evaluation.sections import NoteSection, StoredSection
from gscan_env.loading.spec import DataSpec
from gscan_env.records import differences as names
from gscan_env.records.behaviour import Behaviour
from gscan_env.records.differences import Fact, code_fact, data_fact, digest_of, file_name
from gscan_env.records.stored import Document
from gscan_env.records.training import RunRecord, TrainingData
from gscan_env.utils.errors import GscanError, unknown, within
from gscan_env.utils.extras import require_extra
from gscan_env.utils.tables import TextTable, noted

RESULT_FORMAT = "gscan-env result"
METRICS = ("exact_match", "token_accuracy", "goal_reached", "obeyed", "command_reward")
"""The scores of a split, in percent. Exact match is the benchmark's."""
NUMBERS = ("examples", *METRICS)
UNCHECKED = "Not checked for leaks, because the agent's training data is unknown."
_COUNTS = {
    "odd_tokens": "Answers with a token that is not an action, each counted as wrong",
    "unreadable": "Replies that could not be read, each counted as wrong",
}


def chosen_examples(
    dataset: Dataset,
    splits: Iterable[str] | str | None,
    limit: int | None = None,
    seed: int = 0,
    filter: Mapping[str, Any] | None = None,
) -> dict[str, Examples]:
    """Return the examples that get scored, by split. By default these are all test splits."""
    aliases = [splits] if isinstance(splits, str) else list(splits or dataset.test_splits)
    if not aliases:
        filled = " or ".join(name for name in dataset if len(dataset[name]))
        raise GscanError(
            f"{dataset.source['dataset']} has no test examples; name a split: {filled}"
        )
    parts = (dataset.nonempty(alias).filter(**(filter or {})) for alias in aliases)
    return {part.name: part.sample(limit, seed) for part in parts}


class Scores(TypedDict):
    """One split of a result. A policy's `diagnose` may add entries."""

    __pydantic_config__ = ConfigDict(extra="allow", allow_inf_nan=False)  # type: ignore[misc]
    examples: PositiveInt
    exact_match: float
    token_accuracy: float | None
    goal_reached: float | None
    obeyed: float | None
    command_reward: float | None
    """These four are None in a quick result, and the last two in one from before version 4."""
    caveats: list[str]
    checked: bool
    """False if the training data is unknown, so that leaks could not be looked for."""
    breakdowns: dict[str, dict[str, dict[str, int | float | None]]]
    """The same numbers for each value of an attribute, as in `["verb"]["push"]["exact_match"]`."""
    failures: dict[str, dict[str, Any]]
    endings: dict[str, dict[str, Any]]
    paths: dict[str, list[str]]
    outcomes: dict[str, str] | None


class _ExamplesInMemory(dict[str, Examples]):
    def __eq__(self, other: object) -> bool:
        return True  # so that a result equals its stored copy, which has no examples


class Result(Document):
    """The scores of one agent on one dataset, with the record of what made them.

    Example:
        ```python
        result = gscan_env.evaluate(gscan_env.Oracle(), gscan_env.load(), "A")
        print(result)  # a table of the scores
        result["splits"]["random"]["exact_match"]  # 100.0
        result.save("oracle.json")
        gscan_env.Result.read("oracle.json").to_frame(by="verb")
        ```
    """

    model_config = ConfigDict(extra="allow")
    format: str = RESULT_FORMAT
    version: int = 4
    release: str = ""
    hardware: str = ""
    command: str = ""
    agent: str = ""
    opened_as: list[str] = []
    """The agent's name and options, as `gscan watch` takes them."""
    label: str = ""
    training_seed: NonNegativeInt | None = None

    training: RunRecord | None = None
    trained_on: list[TrainingData] = []
    """The data that a user's own loop was said to have trained on."""
    weights: str | None = None
    """The checksum of the weights, or of a file of predictions."""
    code: dict[str, str] | None = {}
    """Digests of the user's code, as it was when the agent was scored."""
    behaviour: Behaviour | None = None
    """What a user's code did on a few of the scored examples, if it was named by a command."""
    behaviour_changed: bool = False
    """Whether the model no longer behaved as it did when its training ended."""
    settings: dict[str, Any] = {}
    """The arguments with which a policy was made."""
    contents: dict[str, str | None] = {}
    """For each of those that names a file, a digest of the file."""
    neutral_settings: list[str] = []
    """The settings that cannot change an answer, such as a number of workers."""
    identity: dict[str, Any] = {}
    """What the policy found out about itself while it was scored, such as the served model."""
    answers_id: str | None = None
    """Results that have the same one share their stored answers, and so are a single run."""
    usage: dict[str, int] = {}
    """Counts of the work that the policy did, such as the requests that it sent."""
    support: dict[str, Any] = {}
    """How solved examples were drawn for each question, if any were."""
    train_at_scoring: str | None = None
    """The fingerprint of the data that it was given, where that has another train than `data`."""
    observation: str = "grid"
    view: str = WORLD_VIEW
    view_size: int | None = None
    """These three say what the policy was shown."""
    observation_asked: str | None = None
    view_asked: str | None = None
    view_size_asked: int | None = None
    """These three are known before the policy is made. None leaves the choice to the policy."""

    decoding: str = ""
    """Such as "beam 4". It is empty for the agent's usual way."""
    quick: bool = False
    benchmark: str
    data: dict[str, Any]
    """The arguments of `gscan_env.load`."""
    own_world: dict[str, Any] | None = None
    """The data's colours, shapes, verbs and walls, unless they are the benchmark's own."""
    data_sample: dict[str, int] | None = None
    """The `limit` and the `seed`, if the whole dataset was cut down by `Dataset.sample`."""
    fingerprint: str
    held_out: dict[str, Condition]
    filter: dict[str, Any] = {}
    subset: str | None = None
    """A digest of the examples, if neither a filter nor a sample chose them."""
    limit: int | None = None
    seed: int = 0
    """The seed that drew the sample of `limit` examples."""

    analysis: dict[str, Any] = {}
    sections: list[StoredSection] = []
    splits: dict[str, Scores] = {}
    _in_memory: _ExamplesInMemory = _ExamplesInMemory()

    @field_validator("own_world")
    @classmethod
    def _check_world(cls, entry: dict[str, Any] | None) -> dict[str, Any] | None:
        return None if entry is None else world_entry(world_from_entry(entry))

    @property
    def world(self) -> World:
        """The world of the scored examples."""
        if self.own_world is None:
            return benchmark_named(self.benchmark).world
        return world_from_entry(self.own_world)

    def facts(self) -> dict[str, Fact]:
        """Return everything that decides its scores and can be compared exactly."""
        return self._facts_of_agent() | self._facts_of_scoring()

    def _facts_of_agent(self) -> dict[str, Fact]:
        is_a_file = "from_predictions" in self
        kind = "predictions" if is_a_file else self.agent.rpartition(":")[2]
        facts = {names.KIND: Fact(kind), names.CODE: code_fact(self.code)}
        if self.training:
            facts |= self.training.facts()
        facts |= names.setting_facts(self.settings, self.contents, at_default=())
        for setting in self.neutral_settings:
            facts.pop(names.setting_name(setting), None)
        # A result that is only planned has no identity yet, which is no difference.
        for name, value in self.identity.items():
            is_a_list_of_names = isinstance(value, list) and all(isinstance(v, str) for v in value)
            facts[name] = Fact.of(", ".join(value) if is_a_list_of_names else value, True)

        was_edited = self.training and self.code != self.training.code
        facts["code at scoring"] = code_fact(self.code) if was_edited else Fact("as in training")
        facts["own training data"] = Fact.of([each.fingerprint for each in self.trained_on])
        facts[names.SEED] = Fact.of(self.training_seed)
        should_have_weights = self.training or is_a_file
        facts[names.WEIGHTS] = Fact(self.weights or (None if should_have_weights else "none"))
        return facts

    def _facts_of_scoring(self) -> dict[str, Fact]:
        data = self.fingerprint  # It covers the world too.
        own_hold_outs = {
            name: canonical_text(condition)
            for name, condition in self.held_out.items()
            if not self.letter(name)
        }
        if own_hold_outs:
            data += f" with {digest_of(own_hold_outs)[: names.SHOWN_DIGITS]}"
        options = self.data | {"sampled to": (self.data_sample or {}).get("limit")}
        observation = self.observation_asked or "grid"
        if self.view_asked not in (None, WORLD_VIEW):
            observation += f" in the {self.view_asked} view"
        if self.view_size_asked:
            observation += f" of size {self.view_size_asked}"
        decoding = self.decoding or "greedy"
        support = ", ".join(f"{key} {value}" for key, value in self.support.items())
        return {
            "train at scoring": Fact(self.train_at_scoring or "as in the data"),
            "support": Fact(support or "none"),
            "observation": Fact(observation),
            "decoding": Fact(f"{decoding}, quick" if self.quick else decoding),
            names.DATA: data_fact(data, options, self.held_out),
            names.SAMPLE: Fact(f"of {self.limit:,} by seed {self.seed}" if self.limit else "none"),
            names.PART: Fact(self.subset or canonical_text(self.filter) or "all"),
            names.SPLITS: Fact(" ".join(sorted(self.splits))),
        }

    def letter(self, split: str) -> str:
        """Return the letter by which papers know a split, or "" for a user's own hold-out."""
        return benchmark_named(self.benchmark).letter(split, self.held_out)

    def split_label(self, split: str) -> str:
        """Return the one name that a split has throughout a report."""
        return self.letter(split) or split

    def split_name(self, alias: str) -> str:
        """Return the name of one of its splits, given a name, a letter or an official key."""
        name = alias if alias in self.splits else benchmark_named(self.benchmark).split_name(alias)
        if name not in self.splits:
            raise GscanError(unknown("split of this result", alias, self.splits))
        return name

    @property
    def samples(self) -> list[str]:
        """A phrase for each time that its examples were sampled. Whole splits have none."""
        draws = [self.data_sample] if self.data_sample else []
        if self.limit:
            draws.append({"limit": self.limit, "seed": self.seed})
        return [f"samples of {draw['limit']:,} by seed {draw['seed']}" for draw in draws]

    @property
    def notes(self) -> list[str]:
        """The sentences that stand beside the agent's scores."""
        return [f"{s.title}: {s.text}" for s in self.sections if isinstance(s, NoteSection)]

    def remarks(self, split: str) -> list[str]:
        """Return what a reader must know of one score: its caveats, and what was not counted."""
        scores: Mapping[str, Any] = self.splits[split]
        remarks = [f"Caveat: {caveat}" for caveat in scores["caveats"]]
        remarks += [f"{text}: {scores[key]:,}." for key, text in _COUNTS.items() if scores.get(key)]
        if not scores["checked"]:
            remarks.append(UNCHECKED)
        return remarks

    def outcomes(self, split: str) -> np.ndarray | None:
        """Return whether each example was an exact match, or None if that was never recorded."""
        scores = self.splits[split]
        with within(f"the result of {self.label}"):
            return exact_matches(scores["outcomes"] or {}, scores["examples"])

    def examples(self, split: str) -> Examples | None:
        """Return the examples that were scored, or None if they cannot be loaded again."""
        found = self._in_memory.get(split)
        if found is None:
            try:
                data = DataSpec.of(self.data).load(quiet=True)
                if self.data_sample:
                    data = data.sample(self.data_sample["limit"], self.data_sample["seed"])
                found = chosen_examples(data, split, self.limit, self.seed, self.filter)[split]
            except (GscanError, OSError):
                return None
        recorded = (self.splits[split]["outcomes"] or {}).get("examples")
        return found if found.digest == recorded else None

    def with_examples(self, chosen: Mapping[str, Examples]) -> "Result":
        """Keep the scored examples while this is in memory, since they may exist nowhere else."""
        self._in_memory = _ExamplesInMemory(chosen)
        return self

    def _columns(self, split: str, by: str | None) -> dict[str, Any]:
        scores: Any = self.splits[split]
        if by is None:
            return {key: [scores[key]] for key in NUMBERS}
        if by in scores["breakdowns"]:
            parts = scores["breakdowns"][by]
            numbers = {key: [part[key] for part in parts.values()] for key in NUMBERS}
            return {by: list(parts), **numbers}
        if by != "example":
            raise GscanError(unknown("breakdown", by, ["example", *scores["breakdowns"]]))
        examples, right = self.examples(split), self.outcomes(split)
        if examples is None or right is None:
            raise GscanError(
                f"the examples of {split} are not at hand, or their outcomes were never recorded. "
                "Put the data back, or evaluate again"
            )
        return example_columns(examples, right, scores["outcomes"])

    def to_frame(self, by: str | None = None) -> Any:
        """Return the scores as a pandas data frame.

        Args:
            by: None gives a row for each split. A breakdown, such as "verb", gives a row for each
                of its values in each split. "example" gives a row for each example, with its
                attributes and its kind of failure.
        """
        require_extra("notebook", "a data frame")
        import pandas as pd

        frames = []
        for split, scores in self.splits.items():
            about = {"agent": self.label, "seed": self.training_seed, "split": split}
            remarks = {"caveats": " ".join(scores["caveats"]), "checked": scores["checked"]}
            frames.append(pd.DataFrame(about | self._columns(split, by) | remarks))
        return pd.concat(frames, ignore_index=True)

    @property
    def known_numbers(self) -> list[str]:
        """Those of `NUMBERS` that at least one of its splits has."""
        splits = self["splits"].values()
        return [key for key in NUMBERS if any(scores[key] is not None for scores in splits)]

    def table(self) -> TextTable:
        """Return each split's scores, with its caveats and the notes on the agent."""
        keys, rows = self.known_numbers, []
        for name, scores in self["splits"].items():
            split = benchmark_named(self.benchmark).title_of(name, self.held_out)
            rows.append([noted(split, self.remarks(name)), *(scores[key] for key in keys)])
        data = file_name(self.data["dataset"])
        if self.own_world is not None:
            data += f" with {worlds.in_words(self.world)}"
        data = ", ".join([data, *self.samples])
        title = f"{self.label or 'The policy'} on {data} (fingerprint {self.fingerprint})"
        notes = self.notes
        if self.usage:
            counts = ", ".join(f"{what}: {count:,}" for what, count in self.usage.items())
            notes.append(f"{counts[0].upper()}{counts[1:]}.")
        return TextTable(title, ["split", *(key.replace("_", " ") for key in keys)], rows, notes)

    def __str__(self) -> str:
        from gscan_env.utils.plain_text import text_with_notes  # Importing Rich takes time.

        return text_with_notes(self.table())

    def _repr_html_(self) -> str:
        return self.table().to_html()
