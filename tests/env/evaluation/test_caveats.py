"""A score never misleads: caveats, real predictions, and files that say odd things."""

import json
import tracemalloc

import pytest

import gscan_env
from gscan_agents import load_agent, train
from gscan_env import GscanError, Oracle, audit, evaluate, load, score_predictions


def caveats(result):
    return {
        name: scores["caveats"] for name, scores in result["splits"].items() if scores["caveats"]
    }


def scored(agent, data, *splits):
    return caveats(evaluate(load_agent(agent, data), data, splits, limit=5))


def test_what_the_training_data_held(data):
    assert scored("imitation", data) == {}
    assert "at least 16 actions" in scored("inducer", load("length"), "I")["length"][0]
    assert scored("inducer", load(k=5)) == scored("inducer", load(k=10), "G") == {}
    (text,) = scored("inducer", load(k=0), "G", "H")["cautiously"]
    assert "trained on 5 examples" in text
    own = load(held_out={"tugs": {"verb": "pull", "target_color": "green"}})
    assert list(scored("imitation", own, "A", "C", "tugs")) == ["tugs"]


def test_weights_that_were_taken_over_count(tmp_path):
    options = {"k": 1}
    settings = {"reuse": "pipeline", "steps": 1, "evaluations": 1, "dev_examples": 2}
    train("pipeline", tmp_path, data=options, **settings)
    assert list(scored(tmp_path, load(**options), "G", "H")) == ["cautiously"]


@pytest.fixture
def records(gscan, tmp_path, small_file):
    gscan("evaluate", "oracle", "--dataset", small_file, "--predictions", tmp_path / "p.json")
    return json.loads((tmp_path / "p.json").read_text())


def test_faults_of_a_file_are_shown_everywhere(records, saved, gscan, here):
    assert caveats(score_predictions(saved(records))) == {}
    a = [record for record in records if record["split"] == "random"]
    for faulty, message in [
        ([r | {"target": ["walk"] * 9, "prediction": ["walk"] * 9} for r in a], "not the oracle's"),
        ([r | {"split": "G"} for r in a], "do not meet"),
        (a + a[:1] * 8, "there 9 times"),
    ]:
        assert message in gscan("score", saved(faulty), "--json", "r.json", "--force")
        assert message in gscan("compare", "r.json", "r.json")
        for suffix in ("md", "csv", "tex"):
            gscan("report", "r.json", "--out", f"r.{suffix}")
            assert message in (here / f"r.{suffix}").read_text("utf-8")


def test_real_answers_by_index(small_file, saved, gscan):
    data = load(small_file)
    answers = [[action.text for action in example.actions] for example in data["A"]]
    answers[0] = ["<SOS>", *answers[0], "<EOS>", "walk", "<PAD>"]
    answers[1] = [*answers[1], "<PAD>"]
    answers[2] = ["fly", *answers[2][1:]]
    rows = [{"split": "A", "index": i, "prediction": a} for i, a in enumerate(answers[:-2])]
    lines = saved("\n".join(map(json.dumps, [*rows, rows[5]])), "p.jsonl")
    scores = score_predictions(lines, data)["splits"]["random"]
    assert (scores["exact_match"], scores["odd_tokens"], scores["missing"]) == (90, 2, 2)
    assert "not an action, each counted as wrong: 2" in gscan(
        "score", lines, "--dataset", small_file
    )
    with pytest.raises(GscanError, match="second, different answer"):
        score_predictions(saved([*rows, rows[5] | {"prediction": []}]), data)
    with pytest.raises(GscanError, match="--dataset"):
        score_predictions(lines)


def test_a_paraphrase_teaches_no_words(document, saved):
    record = document["examples"]["test"][0]
    words = record["meaning"].split(",")
    record["command"] = ",".join(["please", *words[:-1]])
    record["target_commands"] = "stay"
    data = load(saved(document))
    assert data.language.meanings == {}
    assert audit(data)["wrong_answers"]["random"]["first"] == [0]


@pytest.mark.parametrize(
    "content",
    [
        {"train": [{"input": ["walk"], "target": ["walk"], "situation": [[[0]]]}]},
        {"examples": {"train": [{"command": "walk", "situation": [[[0]]]}]}},
    ],
)
def test_dense_files_are_refused_by_name(content, saved):
    with pytest.raises(GscanError, match=r"dense form.*Give the dataset\.txt"):
        load(saved(content))


def test_the_reference_faults(reference, gscan):
    faults = reference / "faults"
    assert "Audit: FAILED" in gscan("stats", faults / "paraphrase-dataset.txt")
    for name in ("parsed_dataset.txt", "parsed-train.json"):
        assert "dense form" in gscan("stats", faults / name, fails=True)
    (scores,) = score_predictions(faults / "special-token-predict.json")["splits"].values()
    assert scores["exact_match"] == 50
    for name, message in [
        ("wrong-targets", "not the oracle's"),
        ("A-labelled-G", "do not meet"),
        ("duplicates", "9 times"),
    ]:
        assert message in str(caveats(score_predictions(faults / f"predict-{name}.json")))
    assert not caveats(score_predictions(reference / "public/example-prediction.json"))
    assert not caveats(
        evaluate(Oracle(), load(reference / "generated/compositional-sample.txt.gz"))
    )


def test_too_many_added_examples_are_refused_before_any_is_drawn(monkeypatch):
    monkeypatch.delattr(gscan_env.loading.spec, "sample_adverbs")
    with pytest.raises(GscanError, match="10,000 added adverbs"):
        load(extra_adverbs=10_000)


def test_memory_follows_the_size_of_a_file_and_not_its_longest_row(data, saved):
    def peak(longest):
        rows = [{"split": "A", "index": i, "prediction": []} for i in range(3000)]
        rows[0]["prediction"] = ["stay"] * longest
        path, few = saved(rows), data.sample(3000)
        tracemalloc.start()
        score_predictions(path, few)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(9999) < peak(1) + 5e6
