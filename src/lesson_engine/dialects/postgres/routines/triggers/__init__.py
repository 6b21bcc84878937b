"""Triggers: code that a write runs, and so locks that no statement of the application asked for."""
