"""docs/api.md, from the first sentence of each docstring."""

import inspect
import re
from operator import attrgetter

import gscan_agents
import gscan_env
from gscan_agents import layers
from gscan_env import toolkit

METHODS = {
    "Dataset": "from_examples with_train",
    "Example": "edited",
    "Examples": "filter matches attribute sample support_for training_arrays",
    "Result": "to_frame outcomes",
    "Learner": "step scored_on part_scores state restore",
    "Model": "policy beam_policy explain",
    "SequenceModel": "start_decoding decode_step select_rows as_policy",
    "Descent": "step",
}


def _item(module, name):
    """With the arguments that must be given. Constants and bare tuples have no text."""
    thing = attrgetter(name)(module)
    text = " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())
    if not (inspect.isroutine(thing) or inspect.isclass(thing)) or text.startswith(f"{name}("):
        return ""
    if inspect.isroutine(thing) or module is layers:
        given = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        needed = [p.name for p in given if p.default is p.empty and "VAR" not in p.kind.name]
        name += f"({', '.join(needed + ['...'] * (len(needed) < len(given)))})"
    sentence = re.split(r"(?<!al)\. |; ", text)[0].rstrip(".")
    return f"- `{name}`: {sentence}.\n" if text else ""


def _listed(module):
    names = (
        [name, *(f"{name}.{method}" for method in METHODS.get(name, "").split())]
        for name in module.__all__
    )
    return "".join(_item(module, name) for group in names for name in group)


def api_environment():
    return _listed(gscan_env)


def api_agents():
    return _listed(gscan_agents)


def api_layers():
    return _listed(layers)


def api_toolkit():
    return ", ".join(f"`{name}`" for name in toolkit.__all__) + ".\n"
