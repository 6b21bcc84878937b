"""PostgreSQL's locks: modes, wait queues, the deadlock search, row locks, and serializable snapshot isolation."""
