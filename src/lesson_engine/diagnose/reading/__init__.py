"""Reads reports and logs. People cut, quote and re-wrap them, so a reader looks for phrases, not for lines."""
