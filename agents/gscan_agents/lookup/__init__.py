"""From a name or a file to something that can be trained."""
