import numpy as np
from PIL import Image

from gscan_agents.cli.browsing import examples_to_show
from gscan_env.rendering import playing, window
from gscan_env.rendering.picture import WIDTH


def test_the_oracle_has_one_panel_and_another_agent_has_the_expert_beside_it(gscan, here, data):
    assert "exact match" in gscan("watch", "oracle", "--index", 4, "--save", "one.gif")
    with Image.open("one.gif") as gif:
        assert (gif.width, gif.n_frames) == (WIDTH, len(data["A"][4].actions) + 2)
    gscan("watch", "random", "--save", "two.gif")
    with Image.open("two.gif") as gif:
        assert gif.width == 2 * WIDTH


def test_every_command_is_shown_before_one_comes_again(data):
    split = data["A"]
    shown = examples_to_show(split, {}, index=7)
    assert shown[0] == split[7]
    assert np.array_equal(np.sort(shown.indices), np.arange(len(split)))
    commands = len(set(split.command_ids))
    assert len(set(shown.command_ids[:commands])) == commands


def test_watch_goes_through_varied_examples_that_meet_the_filter(gscan, here):
    watch = "watch", "oracle", "--filter", "verb=pull", "--filter", "adverb=none", "--save", "a.gif"
    lines = gscan(*watch, "--episodes", 3).splitlines()[:-1]
    assert len(set(lines)) == 3
    assert all(line.startswith("pull") for line in lines)
    assert "leave --index out" in gscan(*watch, "--index", 0, fails=True)


def test_play_takes_a_filter(gscan, monkeypatch):
    played = []
    monkeypatch.setattr(window, "has_display", lambda: True)
    monkeypatch.setattr(playing, "play", lambda env, on_end: played.extend(env.examples[:20]))
    gscan("play", "--filter", "verb=push")
    assert {example.command[0] for example in played} == {"push"}
    assert len({example.command for example in played}) == 20
