import gzip
import io
import json
import re
import zipfile

import pytest

import gscan_env
from gscan_env import GscanError, Oracle, evaluate, load, write_dataset
from gscan_env.data.audit import audit
from gscan_env.data.formats import jsonstream
from gscan_env.language.vocabulary import ENGLISH

REFERENCE_FILES = [
    "generated/compositional-sample.txt.gz",
    "generated/length-sample.txt.gz",
    "public/msa-demo-dataset.txt",
    "public/google-test-dataset.txt",
]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("name", REFERENCE_FILES)
def test_the_oracle_agrees_with_reference_files(reference, reference_json, name):
    data, raw = load(reference / name), reference_json(name)["examples"]
    for key, records in raw.items():
        assert [",".join(e.command) for e in data[key]] == [r["command"] for r in records]
    scores = evaluate(Oracle(), data, [key for key in raw if raw[key]])["splits"]
    assert {each["exact_match"] for each in scores.values()} == {100}
    assert not audit(data)["unanswerable"]


@pytest.mark.parametrize("name", REFERENCE_FILES[:2])
def test_the_writer_gives_all_that_the_authors_files_have(
    reference, reference_json, tmp_path, name
):
    write_dataset(load(reference / name), tmp_path / "out.txt")
    ours, theirs = json.loads((tmp_path / "out.txt").read_text()), reference_json(name)
    for document in (ours, theirs):
        document["grammar"] = sorted(document["grammar"].split(";"))
        for record in (r for records in document["examples"].values() for r in records):
            first, *rest = record["situation"]["placed_objects"].values()
            record["situation"]["placed_objects"] = [first, *sorted(rest, key=str)]
    assert ours == theirs


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz", "out.zip"])
def test_round_trip(data, tmp_path, name):
    write_dataset(data.sample(30), tmp_path / name)
    assert load(tmp_path / name).fingerprint == data.sample(30).fingerprint


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: gzip.compress(text.encode("utf-16")),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True).replace("\n", "\r\n"),
        lambda text: re.sub(r'(row|column|size)": "(\d)"', r'\1": \2', text),
        lambda text: re.sub(r'(grid_size|agent_direction)": (\d)', r'\1": "\2"', text),
        lambda text: text.replace("null", '"None"'),
        lambda text: zipped(
            **{"__MACOSX/d/._dataset.txt": "x", "d/.DS_Store": "x", "d/dataset.txt": text}
        ),
    ],
)
def test_other_spellings_read_like_the_clean_file(small_file, saved, respell):
    path = saved(respell(small_file.read_text()))
    assert load(path).fingerprint == load(small_file).fingerprint
    assert load(path.parent).fingerprint == load(small_file).fingerprint


def test_values_may_straddle_the_reading_buffer(small_file, saved, monkeypatch):
    monkeypatch.setattr(jsonstream, "MAX_VALUE_CHARACTERS", 4001)
    assert load(saved(small_file.read_text())).fingerprint == load(small_file).fingerprint


@pytest.mark.parametrize("keep", ["tables", "meaning"])
def test_nonsense_words(document, small_file, saved, tmp_path, keep):
    def spell(word):
        return word if word in ("to", "a") else "z" + word[::-1].replace(" ", "")

    for name in [
        key for key, value in document.items() if isinstance(value, dict) and key != "examples"
    ]:
        table = document.pop(name)
        if keep == "tables":
            document[name] = {spell(word): word for word in table}
    for record in (r for records in document["examples"].values() for r in records):
        record["command"] = ",".join(map(spell, record["command"].split(",")))
        del record["target_commands"], record["situation"]["target_object"]
        if keep == "tables":
            del record["meaning"]
    nonsense = load(saved(document))
    assert nonsense.vocabulary.words[:21] == ENGLISH
    assert nonsense["train"].tokens[:, 0].min() >= 21
    assert [e.actions for e in nonsense["G"]] == [e.actions for e in load(small_file)["G"]]
    write_dataset(nonsense, tmp_path / "again.txt")
    assert load(tmp_path / "again.txt").language == nonsense.language


def test_commands_outside_the_grammar_load_with_their_answers(document, saved):
    record = document["examples"]["test"][0]
    record["command"] = record["meaning"] = "push,a,red,circle,next to,a,big,green,square,gingerly"
    record["target_commands"] = ",".join(["stay"] * 150)
    document["examples"]["relation"] = [record]
    path = saved(document)
    assert evaluate(Oracle(), load(path), "Relation")["splits"]["relation"]["exact_match"] == 100
    task = gscan_env.Task.of(load(path))
    assert (task.command_length, task.max_steps) == (10, 151)
    assert task.vocabulary.words[21:] == ("gingerly", "next to")


def test_k_on_a_file(small_file):
    assert [load(small_file, k=k).k for k in (None, 3)] == [0, 3]
    assert list(load(small_file, k=3)["train"])[:40] == list(load(small_file)["train"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("<!DOCTYPE html><html>", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0", "Git LFS pointer"),
        ("404: Not Found", "not JSON"),
        (b"\x89PNG\r\n\xff\xfe\xfd", "not Unicode"),
        ("[1, 2]", "not a dataset.txt"),
        ('{"a": 1}', "no splits"),
        ('{"examples": {"train": []}}', "no examples"),
        ('{"examples": {"train": [1]}}', "example 0 of 'train'"),
        ('{"examples": {"test": [], "test": []}}', "twice"),
        ('{\n"a": {"b": 1,,\n"c": 2}}', "line 2"),
        ('{"a": ' + "[" * 200 + "]" * 200 + "}", "nested deeper"),
        ('{"a": ' + "[" * 100_000, "nested deeper"),
        ('{"a": "' + "x" * 9_000_000 + '"}', "past the limit"),
        (zipped(a="1", b="2"), "one dataset.txt"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files(saved, content, message):
    path = saved(content)
    with pytest.raises(GscanError, match=message) as raised:
        load(path)
    assert str(path) in str(raised.value)


def test_a_file_cut_anywhere_is_called_truncated(small_file, saved):
    text = small_file.read_text()
    cuts = [text[:end] for end in (*range(1, 2600, 7), *range(len(text) - 40, len(text) - 1))]
    for cut in (*cuts, gzip.compress(text.encode())[:-99], zipped(**{"dataset.txt": text})[:-99]):
        with pytest.raises(GscanError, match="truncated"):
            load(saved(cut))


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["situation", "agent_position", "row"], "6", "agent is off the grid"),
        (["situation", "placed_objects", "1", "position", "column"], -1, "object is off the grid"),
        (["situation", "placed_objects", "1", "position", "column"], "1.5", "two whole numbers"),
        (["situation", "placed_objects", "1", "object", "color"], "pink", "unknown colour"),
        (["situation", "placed_objects", "1", "object", "size"], [], "unknown object size"),
        (["situation", "placed_objects"], {}, "holds no object"),
        (["situation", "placed_objects"], 3, "malformed"),
        (["situation", "agent_direction"], 4, "heading"),
        (["situation", "grid_size"], 10**9, "from 2 to 64"),
        (["situation", "grid_size"], 7, "one grid size"),
        (["situation"], {}, "is missing"),
        (["target_commands"], "walk,jump", "unknown action 'jump'"),
        (["target_commands"], "stay," * 10_000 + "stay", "past the limit"),
        (["command"], "", "1 to 100 words"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_examples_are_named(document, saved, keys, value, message):
    place = document["examples"]["visual"][3]
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = value
    with pytest.raises(GscanError, match=rf"dataset\.txt: example 3 of 'visual': .*{message}"):
        load(saved(document))


def test_the_audit_finds_planted_faults(document, saved):
    splits = document["examples"]
    splits["train"].append(splits["visual"][2])
    splits["test"][1]["target_commands"] += ",stay"
    findings = audit(load(saved(document)))
    assert not findings["passed"]
    assert findings["leaks"] == {"red_squares": {"examples": 1, "first": [40]}}
    assert findings["repeats"] == {"red_squares": {"examples": 1, "first": [2]}}
    assert findings["wrong_answers"] == {"random": {"examples": 1, "first": [1]}}
