"""What makes batches of episodes quick: compiled loops, prefetching and writing in place."""
