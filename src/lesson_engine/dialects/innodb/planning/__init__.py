"""Which index a statement reads, which spans of it, and in which order."""
