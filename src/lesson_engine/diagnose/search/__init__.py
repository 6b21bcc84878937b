"""Builds candidate scripts, likeliest first, until one deadlocks with the locks that the report shows."""
