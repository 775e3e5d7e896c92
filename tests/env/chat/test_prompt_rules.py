"""In an own world, the prompt says all that a right answer needs."""

import re

import pytest
from shared import SMALL_OWN_WORLD

from gscan_env import GscanEnv, Task, load
from gscan_env.chat import ChatEnvironment, Prompt, prompt_for

STEPS = {"east": (0, 1), "south": (1, 0), "west": (0, -1), "north": (-1, 0)}


def route_by_the_prompt(text, target):
    """Return the cells that a reader walks over, who knows only the prompt and the target."""
    size = int(re.search(r"Grid: (\d+)", text)[1])
    order = re.search(r"one of them takes: (.*)\.", text)[1].split(", ")
    places = [
        (what, (int(row) - 1, int(column) - 1))
        for what, row, column in re.findall(r"(\w+), (\d+)\w\w row, column (\d+)", text)
    ]
    floor = {(row, column) for row in range(size) for column in range(size)}
    floor -= {cell for what, cell in places if what == "wall"}

    def beside(cell):
        cells = [(cell[0] + STEPS[each][0], cell[1] + STEPS[each][1]) for each in order]
        return [each for each in cells if each in floor]

    distances, queue = {target: 0}, [target]
    for cell in queue:
        for other in beside(cell):
            if other not in distances:
                distances[other] = distances[cell] + 1
                queue.append(other)

    route = [places[0][1]]
    while route[-1] != target:
        route.append(min(beside(route[-1]), key=distances.get))
    return route


@pytest.mark.parametrize("options", [{}, {"rewired": 0}, {"rewired": 1}, {"rewired": 2}], ids=str)
def test_the_rule_for_walls_gives_the_demonstrated_route(options):
    data = load(walls=5, grid_size=4, resampling=1, **options)
    examples = data["train"].filter(verb="walk", adverb="none", blocked=True).sample(60)
    env, prompt = GscanEnv(dataset=examples, observation="text"), prompt_for(examples)
    for index, example in enumerate(examples):
        observation, _ = env.reset(options={"index": index})
        walked = [env.agent[:2]]
        for action in example.actions:
            env.step(action)
            walked.append(env.agent[:2])
        expected = route_by_the_prompt(prompt.first(observation)["content"], example.target)
        assert list(dict.fromkeys(walked)) == expected


def test_own_verbs_and_shades_are_explained(own_data):
    prompt = prompt_for(own_data["dev"], explain_adverbs=True)
    assert '"nudge" means push, but stop once the object has moved 1 cell.' in prompt.rules()
    assert '"tug" means pull.' in prompt.rules()
    assert "if a zigzag would" in prompt.rules()
    assert "ochre #cc7722" in prompt.rules(pixels=True)
    assert "ochre" not in prompt.rules()


def test_the_official_prompt_has_none_of_this(data):
    rules = Prompt(Task.of(data), None, explain_adverbs=True).rules(pixels=True)
    assert not re.search("wall|The verb|The colours", rules)


def test_a_dialogue_in_an_own_world(own_data):
    wanted = {"verb": "nudge", "blocked": True, "adverb": "none"}
    env = ChatEnvironment(split="dev", filter=wanted, **SMALL_OWN_WORLD)
    assert env.reset(index=0).count("wall, ") == 6 + 1  # The rules have the word once.
    first, *others = [action.text for action in own_data["dev"].filter(**wanted)[0].actions]
    assert env.act(first).count("wall, ") == 6
    env.act(", ".join([*others, "done"]))
    assert env.get_reward() == 1
