"""MySQL 9.6 with InnoDB, modelled by its own mechanism.

PostgreSQL keeps row versions in a heap and locks the rows that a query returns. InnoDB keeps each table as B-trees,
changes records in place with undo behind them, and locks the index records and gaps that a scan passes. So storage
and locking are its own, while the parser, the binder, the planner and everything above the server are shared.

    sql/         what MySQL spells or computes differently, and its errors
    storage/     definitions, index records, transactions, the visibility rule and purge
    locks/       record and gap locks, the locking search, deadlocks, metadata locks
    planning/    the choice of index and of join order
    statements/  reads, writes, foreign keys and DDL
    routines/    triggers, procedures and functions
    system/      system views, variables and the server's own functions
"""
