import json

import pytest

from gscan_env import write_dataset


@pytest.fixture(scope="module")
def small_file(own_data, tmp_path_factory):
    """The data of the mock server, and of the command."""
    path = tmp_path_factory.mktemp("own") / "dataset.txt"
    write_dataset(own_data.sample(20), path)
    return path


@pytest.mark.parametrize("observation", ["text", "pixels"])
def test_a_dialogue_has_the_rules_of_the_world(server, score, own_data, observation):
    result = score("turns=many", "shots=1", flags=("--observation", observation))
    assert (result.splits["random"]["exact_match"], result.world) == (100, own_data.world)
    assert "shortest route" in result["language_model"]["prompt"]
    assert ("ochre #cc7722" in json.dumps(server.requests[0])) == (observation == "pixels")
