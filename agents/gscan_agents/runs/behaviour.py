"""Records how a run's best model behaves when training ends, and checks that later.

The check finds what the digests of a user's code cannot, such as an edited configuration file. It
always runs on one thread of the CPU, so that it gives the same numbers wherever it runs.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from gscan_agents.api.agent import Model
from gscan_agents.api.loader import training_tensors
from gscan_agents.api.sequence import checked_logits, inputs_of
from gscan_agents.lookup.sequence_agent import SequenceAdapter
from gscan_agents.runs.folder import Run
from gscan_agents.runs.weights import using_threads
from gscan_env import Dataset, Examples, GscanError
from gscan_env.evaluation.policy import Origin
from gscan_env.evaluation.probe import fixed_examples, observe, undisturbed
from gscan_env.records.behaviour import Behaviour, Measurement, change_since

_LARGEST_LOGIT = 100
"""A masked action has a huge negative logit, which would drown out the others."""
_UNCHECKED = (
    "Whether the model still behaves as it did after training was not checked, because its "
    "training data has changed or gone."
)


@contextmanager
def checking() -> Iterator[None]:
    """Set the conditions under which every check of a model runs."""
    with undisturbed(), using_threads(1):
        yield


def projection(values: Tensor) -> Tensor:
    """Reduce `[row, value]` to `[row]` with fixed weights, so that a change to any value shows."""
    weights = torch.arange(values.shape[1], dtype=torch.float64).cos()
    return values.double() @ weights


@torch.no_grad()
def measure_logits(model: Model, examples: Examples) -> dict[str, Measurement]:
    """Summarise a `SequenceModel`'s logits on each example. Other models have none to read."""
    if not isinstance(model, SequenceAdapter):
        return {}
    network = model.network.eval()
    batch = training_tensors(examples, closed_loop=network.closed_loop, support=model.support)

    def summary() -> Measurement:
        logits = checked_logits(network, *inputs_of(batch))  # [example, step, 7]
        logits = logits.nan_to_num().clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        is_padding = batch["actions"] < 0  # [example, step]
        logits = logits.masked_fill(is_padding[..., None], 0)
        return Measurement.of(projection(logits.flatten(1)).tolist())

    first = summary()
    return {"logits": first} if first == summary() else {}


def best_model_behaviour(run: Run, dataset: Dataset) -> Behaviour:
    """Run the best model on a few examples of the dev split of its training data."""
    dataset = run.in_own_vocabulary(dataset)
    (examples,) = fixed_examples([dev_or_train(dataset)])
    with checking():
        model = run.best_model()
        if isinstance(model, SequenceAdapter):
            model.support = run.support_from(dataset)
        behaviour = observe(model.policy(run.task), [examples])
        return behaviour.changed(measurements=measure_logits(model, examples))


def dev_or_train(dataset: Dataset) -> Examples:
    """Return the split on which the best weights are picked."""
    return dataset["dev"] if len(dataset.get("dev", ())) else dataset.nonempty("train")


def _training_data(run: Run, at_hand: Dataset | None) -> Dataset | None:
    if at_hand is not None and at_hand.fingerprint == run.fingerprint:
        return at_hand
    try:
        dataset = run.data_spec({}).load()
    except (GscanError, OSError):
        return None
    return dataset if dataset.fingerprint == run.fingerprint else None


def checked_origin(run: Run, origin: Origin, at_hand: Dataset | None) -> Origin:
    """Return a run's origin, with a caveat unless its model behaves as it did after training.

    `at_hand` is a dataset that is loaded already, and may be the one that the run was trained on.
    """
    if run.behaviour is None:
        return origin
    dataset = _training_data(run, at_hand)
    if dataset is None:
        return origin._replace(caveats=[*origin.caveats, _UNCHECKED])
    change = change_since(run.behaviour, lambda: best_model_behaviour(run, dataset))
    if change is None:
        return origin
    caveat = (
        f"The model does not behave as it did after training: it gives {change}. "
        "Something that its code uses has changed."
    )
    warnings.warn(f"{run.folder}: {caveat}", stacklevel=2)
    about = {**origin.about, "behaviour_changed": True}
    return origin._replace(caveats=[*origin.caveats, caveat], about=about)
