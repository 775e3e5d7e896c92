import numpy as np
import pytest
from shared import ROOT

from gscan_env import Action, Result, evaluate
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.policy import Replay


def test_a_detour_obeys_the_command_and_earns_less(data):
    examples = data["A"].filter(verb="walk", adverb=None).sample(20)
    detours = Ragged.of([bytes([Action.STAY, *each.actions]) for each in examples])
    result = evaluate(Replay(detours), examples)
    scores = result["splits"]["random"]
    assert (scores["exact_match"], scores["obeyed"]) == (0, 100)
    with_done = examples.lengths + 1
    assert scores["command_reward"] == pytest.approx(100 * np.mean(with_done / (with_done + 1)))
    assert scores["breakdowns"]["verb"]["walk"]["obeyed"] == 100
    assert result.table().header[-2:] == ["obeyed", "command reward"]


def test_a_result_from_before_these_scores_opens_whole():
    result = Result.read(ROOT / "tests/fixtures/v2/result.json")
    scores = result["splits"]["random"]
    assert (scores["obeyed"], scores["command_reward"]) == (None, None)
    assert scores["breakdowns"]["verb"]["walk"]["obeyed"] is None
    assert result.table().header[-1] == "goal reached"
    assert result.view == "world"


def test_a_printed_result_is_its_table_of_scores(data):
    examples = data["A"].sample(20)
    title, table, note = str(evaluate(Replay(Ragged.of([b""] * 20)), examples)).split("\n\n")
    assert "fingerprint" in title
    assert table.splitlines()[-1].split()[:5] == ["A", "random", "[1]", "20", "0.00"]
    assert note.startswith("[1] Not checked for leaks")
