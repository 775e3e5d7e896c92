"""Training: how a run starts or resumes, the one training loop, and the check of an agent."""
