"""What the agents share: their contract with the trainer, layers, batches and optimisers."""
