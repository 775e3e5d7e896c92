"""The committed results stay small, and trimming one loses no score."""

import gscan_env
import trim_results
from gscan_env.evaluation.results import NUMBERS
from gscan_env.utils.files import write_json


def test_the_committed_results_are_trimmed_and_small():
    untrimmed = [path.name for path, _ in trim_results.untrimmed()]
    assert not untrimmed, "run python benchmarks/trim_results.py"
    assert sum(path.stat().st_size for path in trim_results.RESULTS.rglob("*.json")) < 8e6


def test_trimming_keeps_the_scores_the_record_and_the_outcomes(tmp_path, monkeypatch):
    whole = gscan_env.evaluate(gscan_env.RandomPolicy(), gscan_env.load(), ["A", "C"], limit=200)
    whole.save(tmp_path / "sweep/random.json")
    monkeypatch.setattr(trim_results, "RESULTS", tmp_path)

    ((path, content),) = trim_results.untrimmed()
    size = path.stat().st_size
    write_json(path, content)
    trimmed = gscan_env.Result.read(path)

    assert path.stat().st_size < size / 4
    assert trimmed.facts() == whole.facts()
    assert trimmed.to_frame(by="example").equals(whole.to_frame(by="example"))
    for split, scores in whole.splits.items():
        assert [trimmed.splits[split][key] for key in NUMBERS] == [scores[key] for key in NUMBERS]
