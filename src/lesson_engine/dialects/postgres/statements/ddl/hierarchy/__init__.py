"""Defining partitions and inheritance, and keeping each table's descendants in step with it."""
