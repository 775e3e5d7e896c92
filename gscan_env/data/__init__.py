"""Examples and data sets: storing, selecting, holding out, augmenting and auditing them."""
