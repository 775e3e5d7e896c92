"""What the author of an agent writes against."""
