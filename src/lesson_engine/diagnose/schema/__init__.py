"""The tables of a reproduction, given or inferred, and the rows that are invented for them."""
