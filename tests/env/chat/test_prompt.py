import pytest

from gscan_env import GscanEnv, GscanError, Task
from gscan_env.chat import Prompt
from gscan_env.toolkit import first_observation, observer


def test_support_shows_the_few_shot_adverb(data):
    (text,) = observer("text", Task.of(data))(first_observation(data["G"][:1]))
    lines = Prompt(Task.of(data), data["train"], support=3).first(text)["content"].splitlines()
    said = [line.endswith("cautiously.") for line in lines if line.startswith("Command")]
    assert said == [True, False, False, True]


def test_a_template_needs_the_observation(data):
    with pytest.raises(GscanError, match="needs the field"):
        Prompt(Task.of(data), None, template="{rules}")


@pytest.mark.parametrize("form", ["text", "pixels"])
def test_the_egocentric_view_is_refused(data, form):
    observation, _ = GscanEnv("dev", observation=form, view="egocentric").reset(seed=0)
    with pytest.raises(GscanError, match="cannot take view='egocentric'"):
        Prompt(Task.of(data), None).first(observation)
