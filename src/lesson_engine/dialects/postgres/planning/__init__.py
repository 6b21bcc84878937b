"""Which index a statement reads, and in which order."""
