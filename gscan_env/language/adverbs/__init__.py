"""The space of adverb programs, and samplers that draw from it."""
