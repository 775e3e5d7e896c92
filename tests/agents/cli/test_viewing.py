import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gscan_agents.cli.browsing import examples_to_show
from gscan_env.rendering import playing, watching, window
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


@pytest.fixture
def saved_frames(monkeypatch):
    """The last frame of each panel that `watch` would write to a GIF."""
    frames = []

    def record(episodes, path, fps):
        frames.extend(panel[-1] for panels in episodes for panel in panels)

    monkeypatch.setattr(watching, "save_gif", record)
    return frames


def test_a_level_brings_its_examples_reward_and_view(gscan, here, saved_frames):
    level = "--level", "walk", "--filter", "color=red"
    gscan("watch", "oracle", *level, "--episodes", 5, "--save", "a.gif")
    assert len(saved_frames) == 5
    for frame in saved_frames:
        assert re.fullmatch(
            r"walk to a red (big |small )?(circle|square|cylinder)", frame.example.mission
        )
        assert (frame.reward, frame.view_size, frame.succeeded) == ("command", 11, True)
    assert "Did you mean 'walk'" in gscan("watch", "oracle", "--level", "wolk", fails=True)


def test_a_model_keeps_its_view_in_a_level_and_refuses_another(gscan, here, saved_frames):
    watch = "watch", "composer", "oracle", "--save", "a.gif"
    gscan(*watch, "--level", "gSCAN-Manner-v0")
    assert [frame.view_size for frame in saved_frames] == [None, 11]
    assert "egocentric" in gscan(*watch, "--view-size", 5, fails=True)


def test_play_takes_a_level_and_a_view_size(gscan, monkeypatch):
    envs = []
    monkeypatch.setattr(window, "has_display", lambda: True)
    monkeypatch.setattr(playing, "play", lambda env, on_end: envs.append(env))
    gscan("play", "--level", "interact", "--view-size", 5)
    envs[0].reset()
    assert (envs[0].frame().reward, envs[0].frame().view_size) == ("command", 5)


def test_the_commands_take_an_own_world_and_the_level_with_walls(gscan, here, saved_frames):
    world = "--grid-size", 4, "--colors", "purple", "--verbs", "nudge=push:1", "--level", "walls"
    wanted = "--filter", "verb=nudge", "--filter", "color=purple"
    assert "nudge a purple" in gscan("watch", "oracle", *world, *wanted, "--save", "a.gif")
    (frame,) = saved_frames
    assert (len(frame.example.walls), frame.view_size, frame.succeeded) == (4, 7, True)
    gscan("paths", "oracle", *world, "--filter", "blocked=true", "--limit", 20, "--save", "a.svg")


def test_a_figure_of_a_level_has_its_examples(gscan, here):
    gscan("endings", "oracle", "--level", "walk", "--limit", 50, "--save", "a.svg")
    figure = Path("a.svg").read_text("utf-8")
    assert ("no adverb" in figure, "hesitantly" in figure) == (True, False)
