from collections import Counter

import numpy as np
import pytest

import gscan_env
from gscan_agents.zoo.pipeline.config import edit_distance
from gscan_env import Dataset, Example, GscanError, Oracle, Program, evaluate, load, sample_adverbs
from gscan_env.data.audit import audit
from gscan_env.evaluation.traces import trace
from gscan_env.language.adverbs.metagrammar import behaviour
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Language


def answer(program, verb="walk to", agent=(2, 0), target=(3, 2)):
    example = Example(f"{verb} a circle oddly", agent, [("circle", "red", 1, *target)])
    data = Dataset.from_examples(
        {"train": [example]}, Language(adverbs={"oddly": Program.parse(program)})
    )
    return "".join("LRWPQS"[action] for action in data["train"][0].actions)


def test_what_programs_do():
    assert (
        answer("walk -> turn_left turn_right turn_right turn_left walk", "push")
        == "LRRLWLRRLWRLRRLWPP"
    )
    assert answer("Move -> Move turn_left", "push") == "WLRWLLLWLRPLRPL"
    assert answer("East South -> South East") == "WRWLW"
    assert answer("East -> North East South") == "LWRWRWLLWRWRWW"
    assert answer("East -> North East South", agent=(0, 0), target=(0, 2)) == "WW"


def test_programs_print_and_parse():
    for program in (*OFFICIAL_PROGRAMS.values(), *sample_adverbs(420)):
        assert Program.parse(str(program)) == program
    spelled_out = "pull -> pull stay\r\nwalk -> walk stay;  push->push stay  # a pause\n"
    assert str(Program.parse(spelled_out)) == "move -> move stay"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("walk", "is not a rule"),
        ("walk -> stay wlak", "Did you mean 'walk'"),
        ("walk -> walk walk", "grow"),
        ("walk -> stay", "would not reach"),
        ("stay -> stay turn_left", "would not reach"),
        ("walk -> turn_left walk", "heading unchanged"),
        ("East -> North East North", "undo its side step"),
        ("East West -> West East", "perpendicular"),
        ("East South -> South East; South East -> East South", "never end"),
        ("move -> stay move; walk -> walk stay", "two rules"),
        ("walk -> stay walk; East South -> South East", "mixes"),
        ("walk -> walk" + " stay" * 16, "16 symbols"),
        ("Move " * 500 + "-> Move", "left side"),
        ("walk -> stay walk;" * 1000, "4000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_malformed_programs(text, message):
    with pytest.raises(GscanError, match=message):
        Program.parse(text)


def test_the_sampler():
    drawn = sample_adverbs(150, seed=3)
    assert Counter(p.type for p in drawn) == {
        "spinning": 46,
        "cautious": 45,
        "detour": 45,
        "zigzag": 14,
    }
    assert sample_adverbs(10, seed=3) == drawn[:10] != sample_adverbs(10, seed=4)
    many = [*sample_adverbs(500), *OFFICIAL_PROGRAMS.values()]
    assert len(set(map(behaviour, many))) == 504
    assert {p.type for p in sample_adverbs(100, types="cautious")} == {"cautious"}
    with pytest.raises(GscanError, match="only 14"):
        sample_adverbs(15, types=["zigzag"])


def test_behaviour_and_distance_look_past_spelling():
    assert behaviour(Program.parse("Move -> Move stay")) == behaviour(
        OFFICIAL_PROGRAMS["hesitantly"]
    )
    mirror = Program.parse("move -> turn_right turn_left turn_left turn_right move")
    assert [
        edit_distance(mirror, OFFICIAL_PROGRAMS[name]) for name in ("cautiously", "while spinning")
    ] == [3, 2]


def test_every_sampled_demonstration_stays_on_the_grid_and_reaches_the_target(small_file):
    train = load(small_file, extra_adverbs=450)["train"]
    traces = trace(train, train.actions)
    assert len(train.attribute("adverb")[0]) == 455
    assert not traces["bumps"].any()
    assert np.array_equal(np.c_[traces["row"], traces["column"]], train.targets)
    assert evaluate(Oracle(), train)["splits"]["train"]["exact_match"] == 100


@pytest.mark.parametrize("name", ["compositional", "length"])
def test_added_adverbs_keep_every_hold_out_and_survive_a_file(name, tmp_path):
    own = {"warily": "move -> stay move"}
    data = load(
        name, k=3, resampling=1, adverbs=own, extra_adverbs=12, per_adverb=200, held_out="manner2"
    )
    assert audit(data)["passed"]
    assert (len(data["train"].filter(adverb="manner2")), len(data["manner2"])) == (3, 200)
    assert list(data["A"][:50]) == list(load(name, k=3, resampling=1)["A"][:50])
    gscan_env.write_dataset(data.sample(300), tmp_path / "d.txt")
    again = load(tmp_path / "d.txt")
    assert (again.fingerprint, again.language) == (data.sample(300).fingerprint, data.language)


def test_an_own_adverb_from_the_command_line(gscan, tmp_path, small_file):
    own = "--dataset", small_file, "--adverbs", "warily=move -> stay move", "--held-out", "warily"
    assert "warily: exact match" in gscan(
        "watch", "oracle", *own, "--split", "warily", "--save", tmp_path / "a.gif"
    )
    for arguments, message in [
        ({"adverbs": {"red": "move -> stay move"}}, "cannot name"),
        ({"adverbs": {"test": "move -> stay move"}}, "cannot name"),
        ({"adverbs": {"oddly": ""}}, "no rules"),
        ({"extra_adverbs": 2, "held_out": "manner3"}, "unknown adverb"),
    ]:
        with pytest.raises(GscanError, match=message):
            load(small_file, **arguments)


def test_rewired_worlds(tmp_path):
    data = load(rewired=0, grid_size=4, resampling=1)
    assert data.table.commands.words_in_use & load().table.commands.words_in_use == {"to", "a"}
    assert audit(data)["passed"]
    plain = data["train"].filter(verb="walk", adverb=None, direction="nw", distance=2)[0]
    assert [action.text for action in plain.actions] == ["turn left", "walk", "turn left", "walk"]
    west = data["train"].filter(verb="walk", adverb=None, direction="w", distance=1)[0]
    assert [action.text for action in west.actions] == ["turn right", "turn right", "walk"]
    gscan_env.write_dataset(data.sample(50), tmp_path / "d.txt")
    assert load(tmp_path / "d.txt").language == data.language


def test_the_original_sampler_treats_each_symbol_apart():
    drawn = sample_adverbs(80, types="spinning,cautious", sampler="original")
    assert sum(len(program.shortest_rules()) > 1 for program in drawn) > 60
    for program in drawn:
        assert len({tuple(s for s in right if s != left[0]) for left, right in program.rules}) == 1


def test_no_distinct_adverb_answers_a_command_as_an_official_one_does(data):
    programs = gscan_env.sample_adverbs(260, sampler="distinct")
    assert not any(";" in str(program) for program in programs)
    with pytest.raises(gscan_env.GscanError, match="only 260 new adverbs"):
        gscan_env.sample_adverbs(261, sampler="distinct")

    # This one turns round, and then turns back towards its move. On a straight way that is a spin.
    lookalike = gscan_env.Program.parse("Move -> turn_left turn_left Move")
    spinning = data["train"].filter(adverb="while spinning", direction="e", verb="walk")[0]
    steps = gscan_env.toolkit.steps_of([0] * spinning.actions.count(2), 0, 2, 0)
    assert tuple(lookalike.perform(steps, 0)) == spinning.actions
    assert lookalike not in programs
