"""A file in an own world states that world, and gives the same data back."""

import json

import numpy as np
import pytest

from gscan_env import Dataset, Example, GscanError, audit, load, write_dataset


@pytest.fixture
def sample(own_data):
    return own_data.sample(12)


@pytest.fixture
def own_document(sample, tmp_path):
    write_dataset(sample, tmp_path / "own.txt")
    return json.loads((tmp_path / "own.txt").read_text())


def assert_same(read, written):
    assert (read.world, read.fingerprint) == (written.world, written.fingerprint)
    assert (read.vocabulary, read.language) == (written.vocabulary, written.language)
    assert np.array_equal(read["train"].grids, written["train"].grids)


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz", "out.zip"])
def test_round_trip(sample, tmp_path, name):
    write_dataset(sample, tmp_path / name, captions="full")
    read = load(tmp_path / name)
    assert_same(read, sample)
    assert len(read["train"][0].walls) == 6
    assert audit(read)["passed"]


@pytest.mark.parametrize(
    "options",
    [
        {"colors": 16, "shapes": 8},  # Its codes need two bytes, even without walls.
        {"colors": {"red": "#800000"}},
        {"colors": 5, "verbs": {"nudge": "push:2"}, "walls": 3, "rewired": 1},
        {"verbs": {"nudge": "push:2"}, "held_out": {"mine": {"verb": "nudge", "color": "red"}}},
    ],
    ids=str,
)
def test_round_trip_of_other_worlds(tmp_path, options):
    written = load(grid_size=4, resampling=1, **options).sample(12)
    write_dataset(written, tmp_path / "out.txt")
    read = load(tmp_path / "out.txt")
    assert_same(read, written)
    assert read.held_out.get("mine") == written.held_out.get("mine")


def test_a_scene_without_walls_stays_in_a_world_that_has_them(tmp_path):
    circle = [("circle", "red", 1, 0, 2)]
    scenes = [Example("walk to a circle", (0, 0), circle, walls=walls) for walls in ([], [(0, 1)])]
    data = Dataset.from_examples({"train": scenes})
    first = Dataset(data.table, {"train": np.array([0])})
    write_dataset(first, tmp_path / "out.txt")
    assert_same(load(tmp_path / "out.txt"), first)


def test_sorting_the_keys_keeps_the_order_of_the_channels(sample, own_document, saved):
    assert_same(load(saved(json.dumps(own_document, sort_keys=True))), sample)


def test_numbers_may_be_texts(sample, own_document, saved):
    assert_same(
        load(saved(json.dumps(json.loads(json.dumps(own_document), parse_int=str)))), sample
    )


def test_the_oracle_answers_in_the_world_of_the_file(sample, own_document, saved):
    for records in own_document["examples"].values():
        for record in records:
            del record["target_commands"], record["situation"]["target_object"]
    assert_same(load(saved(own_document)), sample)


def test_the_authors_entries_cover_the_world(sample, own_document):
    assert list(own_document["transitive_verbs"]) == ["push", "pull", "tug", "nudge"]
    assert tuple(own_document["color_adjectives"]) == sample.world.colors
    assert tuple(own_document["nouns"]) == sample.world.shapes

    for record, grid in zip(own_document["examples"]["train"], sample["train"].grids, strict=True):
        for thing in record["situation"]["placed_objects"].values():
            cell = grid[int(thing["position"]["row"]), int(thing["position"]["column"])]
            assert thing["vector"] == "".join(map(str, cell[: sample.world.agent_channel]))


def test_only_an_own_world_needs_version_3(document, own_document, tmp_path):
    assert own_document["rules"]["version"] == 3
    assert "rules" not in document
    assert "walls" not in document["examples"]["train"][0]["situation"]

    tugs = load(resampling=1, held_out={"tugs": {"verb": "pull", "color": "red"}})
    write_dataset(tugs.sample(2), tmp_path / "out.txt")
    assert json.loads((tmp_path / "out.txt").read_text())["rules"]["version"] == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"walls": False}, "example 0 of 'train': it has walls.*under 'rules'"),
        ({"walls": "no"}, "true or false"),
        ({"colors": []}, "unknown colour.*under 'rules'"),
        ({"colors": ["purple"]}, "each have a name"),
        ({"colors": [{"name": "pink"}, {"name": "pink"}]}, "twice"),
        ({"colors": [{"name": "ochre", "shade": 3}]}, "not an opaque CSS colour"),
        ({"colors": [{"name": "pink", "hue": "red"}]}, "unknown key 'hue'"),
        ({"shapes": ["circle", "square", "cylinder"]}, "the first few of square"),
        ({"verbs": [{"name": "tug", "action": "lift"}]}, "unknown action 'lift'"),
        ({"doors": True}, "unknown key 'doors'"),
    ],
    ids=str,
)
def test_a_wrong_world_is_refused(own_document, saved, change, message):
    own_document["rules"]["world"] |= change
    with pytest.raises(GscanError, match=rf"dataset\.txt: .*{message}"):
        load(saved(own_document))


@pytest.mark.parametrize(
    ("walls", "message"),
    [([[0, 1]], "malformed"), ([{"row": "9", "column": "0"}], "a wall is off the grid")],
)
def test_wrong_walls_are_refused(own_document, saved, walls, message):
    own_document["examples"]["dev"][2]["situation"]["walls"] = walls
    with pytest.raises(GscanError, match=f"example 2 of 'dev': .*{message}"):
        load(saved(own_document))


def test_the_audit_goes_by_the_stated_verbs(own_document, saved):
    own_document["rules"]["world"]["verbs"][0]["action"] = "push"
    assert audit(load(saved(own_document)))["wrong_answers"]
