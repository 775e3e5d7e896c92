"""Is the difference between two agents real? `sides` reads, `intervals` tests, `result` sums up."""
