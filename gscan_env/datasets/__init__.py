"""One folder a benchmark. Each names a `BENCHMARK`, and is found without being listed."""
