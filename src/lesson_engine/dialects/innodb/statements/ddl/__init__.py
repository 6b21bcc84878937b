"""The statements that define tables."""
