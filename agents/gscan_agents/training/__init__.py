"""The one training loop, how a run starts or resumes, and the check of an agent."""
