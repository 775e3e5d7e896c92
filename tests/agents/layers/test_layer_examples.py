"""The examples in the docstrings of the shared layers run, and print what they say."""

import doctest
import importlib
import pkgutil

import pytest

import gscan_agents.layers

LAYERS = [f"layers.{module.name}" for module in pkgutil.iter_modules(gscan_agents.layers.__path__)]
WITHOUT_EXAMPLES = {"layers.sparse_convolution", "layers.attention"}
OTHERS = ["layers.attention.network", "learners.imitation", "learners.model", "learners.ppo"]
MODULES = sorted({*LAYERS, *OTHERS, "api.config", "api.decoding", "api.loader"} - WITHOUT_EXAMPLES)


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    results = doctest.testmod(importlib.import_module(f"gscan_agents.{name}"))
    assert results.attempted > 0
    assert results.failed == 0
