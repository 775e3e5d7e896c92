"""The lists in docs/api.md, which quote the first sentence of each docstring."""

import inspect
import re
from operator import attrgetter

import gscan_agents
import gscan_env
from gscan_agents import layers, learners
from gscan_env import toolkit

LISTED_METHODS = {
    "Dataset": ["from_examples", "with_train"],
    "Example": ["edited"],
    "Examples": ["filter", "matches", "attribute", "sample", "support_for", "training_arrays"],
    "Result": ["to_frame", "outcomes"],
    "Learner": ["step", "scored_on", "dev_reward", "part_scores", "state", "restore"],
    "Model": ["policy", "beam_policy", "explain"],
    "SequenceModel": ["start_decoding", "decode_step", "select_rows", "as_policy"],
    "Descent": ["step"],
}
SENTENCE_END = re.compile(r"(?<!al)\. |; ")
"""The full stop of "et al." ends no sentence."""


def _first_sentence(thing):
    paragraph = (inspect.getdoc(thing) or "").split("\n\n")[0]
    return SENTENCE_END.split(" ".join(paragraph.split()))[0].rstrip(".")


def _required_arguments(thing):
    """Return the arguments that a call must give, and "..." if it may give more."""
    parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
    names = [
        p.name
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    if len(names) < len(parameters):
        names.append("...")
    return ", ".join(names)


def _line(module, name):
    """Return the line for a function or a class. It is empty for anything without a docstring."""
    thing = attrgetter(name)(module)
    if not (inspect.isroutine(thing) or inspect.isclass(thing)):
        return ""
    sentence = _first_sentence(thing)
    # A named tuple without a docstring gets its signature as one.
    if not sentence or sentence.startswith(f"{name}("):
        return ""

    if inspect.isroutine(thing) or module is layers:
        name += f"({_required_arguments(thing)})"
    return f"- `{name}`: {sentence}.\n"


def _list_of(module):
    lines = []
    for name in module.__all__:
        lines.append(_line(module, name))
        lines += [_line(module, f"{name}.{method}") for method in LISTED_METHODS.get(name, [])]
    return "".join(lines)


def api_environment():
    """List the public names of `gscan_env`."""
    return _list_of(gscan_env)


def api_agents():
    """List the public names of `gscan_agents`."""
    return _list_of(gscan_agents)


def api_layers():
    """List the shared layers, with the arguments of their constructors."""
    return _list_of(layers)


def api_learners():
    """List the shared learners."""
    return _list_of(learners)


def api_toolkit():
    """Name what the toolkit has, without descriptions."""
    return ", ".join(f"`{name}`" for name in toolkit.__all__) + ".\n"
