"""Reading and writing a table through its partitions, or through the tables that inherit from it."""
