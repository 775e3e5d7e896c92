"""The episode logic, and the Gymnasium adapters and wrappers over it."""
