"""No module imports another that imports it back, however indirectly."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_there_is_no_import_circle():
    # grimp, on which import-linter is built, also finds the imports inside functions.
    graph = grimp.build_graph(
        "gscan_env", "gscan_agents", exclude_type_checking_imports=True, cache_dir=None
    )
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "gscan_env.data.example" in imports["gscan_env.data.dataset"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
