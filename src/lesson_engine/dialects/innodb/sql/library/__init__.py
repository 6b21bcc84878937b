"""MySQL's operators, and the functions that need no server."""
