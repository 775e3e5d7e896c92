"""Words, commands, reference, captions and adverb programs."""
