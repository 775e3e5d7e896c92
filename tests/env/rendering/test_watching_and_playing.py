import numpy as np
import pytest
from PIL import Image, ImageColor

from gscan_env import Example, GscanEnv
from gscan_env.core.actions import DONE, TURN_LEFT, TURN_RIGHT, WALK
from gscan_env.data.worlds import SHADES
from gscan_env.evaluation.rollout import demonstrations
from gscan_env.rendering import playing, watching
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.rendering.picture import BOARD_TOP, picture_height
from gscan_env.rendering.window import Window

SCENE = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 1)], grid_size=3)


@pytest.fixture
def press(monkeypatch):
    """Script the keyboard, with None for a tick of the clock, and record the frames drawn."""

    def script(*keys):
        drawn, waiting = [], [*keys, "q"]

        def next_keys(self, wait):
            key = waiting.pop(0)
            return [] if key is None else [key]

        def record(frame):
            drawn.append(frame)
            return np.zeros((2, 2, 3), np.uint8)

        monkeypatch.setattr(Window, "keys", next_keys)
        monkeypatch.setattr(watching, "draw", record)
        monkeypatch.setattr(playing, "draw", record)
        return drawn

    return script


@pytest.fixture
def written(monkeypatch):
    """The texts that `play` writes beside the board."""
    texts, paragraph = [], playing.paragraph

    def record(text, *style):
        texts.append(text)
        return paragraph(text, *style)

    monkeypatch.setattr(playing, "paragraph", record)
    return texts


def test_watch_pauses_steps_and_moves_on(press, data):
    rollouts = demonstrations(data["G"][::9999])
    drawn = press(None, None, "space", "left", "right", "right", "n", None, "r")
    watching.watch(lambda number: [rollouts.frames(number)])
    assert [len(frame.actions) for frame in drawn] == [0, 1, 2, 2, 1, 2, 3, 0, 1, 0]
    assert drawn[-1].example == rollouts.examples[1]


def test_a_gif_cuts_off_no_notes(tmp_path):
    frames = [Frame(SCENE), Frame(SCENE, (WALK,), notes={"note": "word " * 60})]
    watching.save_gif([[frames[:1]], [frames]], tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.height == picture_height(frames[1])


def test_play_takes_one_step_for_each_key(press):
    press("x", "up", "return", "up", "r", "left", "e", "e", "e")
    ended = []
    playing.play(GscanEnv(dataset=[SCENE]), ended.append)
    assert [frame.actions for frame in ended] == [(WALK, DONE), (TURN_LEFT, TURN_RIGHT, WALK, DONE)]
    assert [frame.outcome is Outcome.EXACT for frame in ended] == [True, False]


def test_play_marks_the_first_wrong_action_at_once_and_then_shows_the_answer(press, written):
    drawn = press("up", "space", "space", "r")
    playing.play(GscanEnv(dataset=[SCENE]), print)
    assert [frame.first_mistake for frame in drawn] == [None, None, 1, 1, None]
    assert written.count("The answer: walk, done") == 2
    assert any('Action 2, "stay", was wrong: the answer has "done"' in text for text in written)
    assert written[0] == '"walk": Walk onto the object.'


def test_under_the_command_reward_only_what_cannot_be_undone_is_a_mistake(press, written):
    drawn = press("space", "up", "return", "r", "up", "p")
    playing.play(GscanEnv(dataset=[SCENE], reward="command"), print)
    assert [frame.first_mistake for frame in drawn] == [None] * 6 + [1]
    assert drawn[3].succeeded
    assert "One answer: walk, done" in written


def test_a_gif_keeps_the_shades_of_small_objects(tmp_path):
    objects = [("square", color, 1, *divmod(i, 12)) for i, color in enumerate(SHADES, start=1)]
    scene = Example("walk to a square", (0, 0), objects, grid_size=12)
    frame = Frame(scene, grid_attention=np.linspace(0, 1, 144).reshape(12, 12), view_size=23)
    watching.save_gif([[[frame]]], tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        board = np.array(gif.convert("RGB"))[BOARD_TOP + 20 :: 40, 44::40].astype(int)
    for _, color, _, row, column in objects:
        assert abs(board[row, column] - ImageColor.getrgb(SHADES[color])).max() <= 4
