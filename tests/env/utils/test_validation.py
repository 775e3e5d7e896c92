"""Reading the parameters of a user's function."""

import inspect
import sys
from types import SimpleNamespace

from gscan_env.utils import validation


def test_annotations_that_python_3_14_defers_are_not_evaluated(monkeypatch):
    """There, reading a signature evaluates them, unless forward references are asked for."""

    def deferring(function, eval_str=False, annotation_format="value"):
        if annotation_format != "forward":
            raise NameError("name 'Task' is not defined")
        return usual(function)

    usual, formats = inspect.signature, SimpleNamespace(FORWARDREF="forward")
    monkeypatch.setitem(sys.modules, "annotationlib", SimpleNamespace(Format=formats))
    monkeypatch.setattr(validation, "sys", SimpleNamespace(version_info=(3, 14)))
    monkeypatch.setattr(validation, "inspect", SimpleNamespace(signature=deferring))
    assert list(validation.parameters_of(lambda task, width=3: None)) == ["task", "width"]
