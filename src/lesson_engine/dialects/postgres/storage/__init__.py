"""The catalog, row versions, indexes, transactions and snapshots."""
