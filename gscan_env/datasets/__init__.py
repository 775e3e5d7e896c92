"""One folder for each benchmark. Each defines a `BENCHMARK`, and is found without being listed.

The folders have the same parts: `grammar` spells and resolves commands, `generator` draws the
examples, `splits` says what is held out, and `dialect` has the keys of the authors' files.
"""
