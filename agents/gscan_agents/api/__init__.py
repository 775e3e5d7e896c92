"""The classes that the author of an agent subclasses, and helpers for an own training loop."""
