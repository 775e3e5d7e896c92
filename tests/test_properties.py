"""Seeded property tests: of a researcher's day, and of everything that is written and read back."""

import contextlib
import io
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from gscan_agents.cli import main
from gscan_agents.experiments.groups import find_documents, grouped, read_results
from gscan_env import GscanError, Program, load, sample_adverbs
from gscan_env.core.adverb_rules import ADVERB_TYPES
from gscan_env.core.world import COLORS, SHAPES
from gscan_env.data.benchmark import benchmark_named
from gscan_env.data.conditions import in_words, spelled_alike
from gscan_env.data.formats import jsonstream
from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.language.adverbs.metagrammar import rule_choices
from gscan_env.language.commands import Clause, Command, Language, Phrase
from gscan_env.language.vocabulary import ADVERBS, VERBS
from gscan_env.loading.arguments import hold_outs

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
MODEL = """
import torch, gscan_agents, helper

class Mine(gscan_agents.SequenceModel):
    def __init__(self, task, width: int = 1):
        super().__init__()
        self.register_buffer("made", torch.tensor([{version}, helper.VERSION, width]))
        self.bias = torch.nn.Parameter(torch.randn(7) - 9 * (torch.arange(7) < 6))

    def forward(self, grid, command, previous):
        return self.bias.expand(*previous.shape, 7)

    def as_policy(self, task):
        policy = super().as_policy(task)
        policy.result_entries = {{"truth": [*self.made.tolist(), {version}, helper.VERSION]}}
        return policy
"""


def gscan(*arguments):
    with contextlib.suppress(SystemExit):
        main(list(map(str, arguments)))


class Day(RuleBasedStateMachine):
    """The model writes what truly made it into each result, whatever our record says."""

    data = None

    def __init__(self):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=self.data.parent))
        self.versions, self.width, self.k, self.steps = {"mine": 0, "helper": 0}, 1, 1, 2
        self.kept, self.notes = set(), {}
        self.write_code()

    def write_code(self, comment=""):
        Path("mine.py").write_text(MODEL.format(version=self.versions["mine"]) + comment)
        Path("helper.py").write_text(f"VERSION = {self.versions['helper']}\n{comment}")

    @rule(file=st.sampled_from(["mine", "helper", None]), version=st.integers(0, 1))
    def edit_code(self, file, version):
        self.versions |= {file: version}
        self.write_code("# a comment" * (file is None))

    @rule(width=st.integers(1, 2), k=st.integers(1, 2), steps=st.integers(2, 3))
    def edit_settings(self, width, k, steps):
        self.width, self.k, self.steps = width, k, steps

    @rule(seed=st.integers(0, 1), out=st.sampled_from(["own.json", "other.json"]))
    def train_or_resume_and_evaluate(self, seed, out):
        options = "--dataset", self.data, "--k", self.k, "--set", f"width={self.width}"
        run = "--out", f"run{seed}", "--seed", seed, "--steps", self.steps
        gscan("train", "mine.py:Mine", *run, *options)
        gscan("evaluate", f"run{seed}", "--split", "A", "--label", "mine", "--json", out)

    @rule(seeds=st.sampled_from([[0], [1], [0, 1]]), redo=st.booleans())
    def sweep(self, seeds, redo):
        Path("s.toml").write_text(
            f"[[runs]]\nname = 'mine'\nkind = 'mine.py:Mine'\nseeds = {seeds}\nsplits = ['A']\n"
            f"data = {{ dataset = {json.dumps(str(self.data))}, k = {self.k} }}\n"
            f"settings = {{ steps = {self.steps}, width = {self.width} }}"
        )
        gscan("sweep", "s.toml", *["--redo"] * redo)

    @rule(edit=st.booleans())
    def copy_a_result_and_report(self, edit):
        for path in list(find_documents(Path(), RESULT_FORMAT))[:1]:
            shutil.copy(path, f"copy of {path.name}")
        gscan("report", ".", "--out", "table.csv")
        if edit and (table := Path("table.csv")).exists():
            table.write_bytes(b"my row\n" + table.read_bytes())
            self.notes[table] = table.read_bytes()

    @invariant()
    def no_row_mixes_two_records_and_nothing_is_lost(self):
        assert all(path.read_bytes() == content for path, content in self.notes.items())
        files = [json.loads(p.read_text()) for p in Path().rglob("*.json*") if p.name != "run.json"]
        now = {str([f["weights"], f["truth"], f["training"]["settings"]]) for f in files}
        assert self.kept <= now
        self.kept = now
        groups = grouped(read_results(Path()).values()) if files else []
        assert len({(group.label, group.data) for group in groups}) == len(groups)
        for group in groups:
            made = {
                str([r["truth"], r.data["k"], len(r.training.progress.curve)])
                for r in group.results
            }
            assert (len(made), len(set(group.seeds))) == (1, len(group.seeds))


@pytest.mark.usefixtures("jobs_in_this_process")
def test_a_day_of_editing_and_running_again(here, small_file):
    Day.data = Path(shutil.copy(small_file, here))
    run_state_machine_as_test(
        Day, settings=settings(SEEDED, max_examples=8, stateful_step_count=14)
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4)
    ),
    max_leaves=12,
)


class Trickle(io.StringIO):
    def read(self, size=-1):
        return super().read(7)


def walked(text):
    def value():
        if stream.peek() == "[":
            return [value() for _ in stream.items()]
        return {key: value() for key in stream.keys()} if stream.peek() == "{" else stream.value()  # noqa: SIM118

    stream = jsonstream.JsonStream(Trickle(text))
    found = value()
    stream.finish()
    return found


@SEEDED
@given(VALUES, st.sampled_from([None, 1]), st.booleans(), st.data())
def test_the_json_stream_reads_and_refuses_what_json_does(
    monkeypatch, value, indent, escaped, data
):
    monkeypatch.setattr(jsonstream, "MAX_VALUE_CHARACTERS", 120)  # so that it reads in pieces
    text = json.dumps(value, indent=indent, ensure_ascii=escaped)
    at = data.draw(st.integers(0, len(text)))
    for each in (
        text,
        text[:at],
        text[:at] + data.draw(st.sampled_from('[]{},:" x')) + text[at + 1 :],
    ):
        try:
            wanted = json.loads(each)
        except ValueError:
            with pytest.raises(GscanError):
                walked(each)
        else:
            assert walked(each) == wanted


@st.composite
def programs(draw):
    if draw(st.booleans()):
        return sample_adverbs(4, draw(st.integers(0, 2)), sampler="original")[
            draw(st.integers(0, 3))
        ]
    choices = rule_choices(draw(st.sampled_from(ADVERB_TYPES)))
    return Program(tuple(filter(None, (draw(st.none() | st.sampled_from(c)) for c in choices))))


@settings(SEEDED, max_examples=60)
@given(programs())
def test_a_program_reads_back_from_its_text(program):
    assert (
        Program.parse(str(program)) == Program.parse(str(program).replace("; ", "\r\n")) == program
    )


@st.composite
def commands(draw, grammar):
    def phrase():
        parts = ("", *COLORS), ("", "small", "big"), grammar.nouns
        return Phrase(*(draw(st.sampled_from(part)) for part in parts))

    count, nested = (
        draw(st.integers(grammar.most_clauses == 1, grammar.most_clauses)),
        draw(st.booleans()),
    )
    articles = st.sampled_from(["a", "the"] if grammar.most_clauses > 1 else ["a"])
    clauses = tuple(
        Clause(draw(st.sampled_from(grammar.relations)), phrase(), i * nested, draw(articles))
        for i in range(count)
    )
    return Command(
        draw(st.sampled_from(VERBS)), *phrase(), draw(st.sampled_from(["", *ADVERBS])), clauses
    )


@pytest.mark.parametrize("name", ["gscan", "spatial", "reascan"])
@SEEDED
@given(data=st.data())
def test_a_command_parses_back_from_its_words(name, data):
    grammar = benchmark_named(name).grammar
    command = data.draw(commands(grammar))
    assert grammar.parse(grammar.tokenize(grammar.spell(command)), Language()) == command


def one_or_more(*values):
    return st.sampled_from(values) | st.lists(st.sampled_from(values), min_size=1, max_size=3)


KEYS = {
    "verb": one_or_more(*VERBS),
    "adverb": one_or_more(None, *ADVERBS),
    "target_shape": one_or_more(*SHAPES),
    "direction": one_or_more("n", "se", "w"),
    "max_length": st.integers(0, 30),
}
CONDITIONS = st.recursive(
    st.fixed_dictionaries({}, optional=KEYS).filter(bool),
    lambda inner: st.dictionaries(
        st.sampled_from(["any", "all"]), st.lists(inner, min_size=1, max_size=2), min_size=1
    ),
    max_leaves=3,
)


def holds(condition, facts):
    def test(key, wanted):
        if key in ("any", "all"):
            return {"any": any, "all": all}[key](holds(part, facts) for part in wanted)
        if key == "max_length":
            return facts["length"] <= wanted
        return facts[key] in (wanted if isinstance(wanted, list) else [wanted])

    return all(test(key, wanted) for key, wanted in condition.items())


def facts_of(example):
    down, right = np.subtract(example.target, example.agent[:2])
    return {
        "verb": example.command[0],
        "adverb": example.command[-1] if example.command[-1] in ADVERBS else None,
        "target_shape": next(o.shape for o in example.objects if o[3:] == example.target),
        "direction": "n" * int(down < 0)
        + "s" * int(down > 0)
        + "e" * int(right > 0)
        + "w" * int(right < 0),
        "length": len(example.actions),
    }


@SEEDED
@given(CONDITIONS)
def test_a_condition_means_the_same_wherever_it_travels(small_file, condition):
    examples = load(small_file)["train"]
    back = hold_outs(f"mine={json.dumps(condition)}")["mine"]
    assert examples.matches(back).tolist() == [holds(condition, facts_of(e)) for e in examples]
    backwards = {k: v[::-1] if isinstance(v, list) else v for k, v in reversed(condition.items())}
    assert spelled_alike(backwards) == spelled_alike(back)
    assert in_words(back) == in_words(condition) != ""
