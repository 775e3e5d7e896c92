"""One folder an agent. A folder is found without being listed, and uses the public interface alone.

Its `__init__.py` imports nothing, and may name, each as "module:Name" within the folder:

    KINDS       what `gscan train` takes: an `Agent` or a `SequenceModel`
    POLICIES    factories of policies that need no training
    COMMANDS    functions that become commands of `gscan`

`shipped/NAME` holds a trained model.
"""
