"""The constraints that look at other rows, and so can wait: unique, exclusion and foreign keys."""
