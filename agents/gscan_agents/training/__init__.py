"""Finding an agent by name, training it in a run folder, and opening that as a policy."""
