import runpy
import sys
from pathlib import Path

import pytest

DEMOS = Path(__file__).parent.parent / "demos"
RUNS = {
    "behaviour_cloning": (["5"], "exact match on a sample of A"),
    "corner_walking": ([".", "12"], "walks into a wall"),
    "own_agent": ([], "red_squares"),
    "ppo_in_five_lines": (["100"], "exact match on plain walks"),
    "record_video": ([], "frames to expert.gif"),
    "teach_an_adverb": ([], "pull a big cylinder warily: exact match True"),
    "text_agent": (["20"], "exact match in 20 of 20"),
}


@pytest.mark.parametrize("path", sorted(DEMOS.glob("*.py")), ids=lambda path: path.stem)
def test_demo(path, tmp_path, monkeypatch, capsys):
    arguments, expected = RUNS[path.stem]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(sys, "argv", [str(path), *arguments])
    runpy.run_path(str(path), run_name="__main__")
    assert expected in capsys.readouterr().out
