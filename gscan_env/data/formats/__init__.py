"""Reading and writing the JSON files in which the benchmarks are published."""
