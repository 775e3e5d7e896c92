"""Property tests: programs and commands read back from their texts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared import SEEDED

from gscan_env import Program, sample_adverbs
from gscan_env.core.adverb_rules import ADVERB_TYPES
from gscan_env.core.official import COLORS
from gscan_env.data.benchmark import benchmark_named
from gscan_env.language.adverbs.metagrammar import rule_choices
from gscan_env.language.commands import Clause, Command, Language, Phrase
from gscan_env.language.vocabulary import ADVERBS, VERBS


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
