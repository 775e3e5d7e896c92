"""Examples and data sets: generating, reading, writing, caching and auditing them."""
