"""The forms in which an agent can be shown the world: arrays, pixels, captions and text."""
