/** What servers, drivers and frameworks call each problem, and the page that deals with it. */

export interface Page {
  address: string;
  title: string;
  /** Any of these in a text of any length leads here. Letter case and punctuation do not count. */
  phrases: string[];
  /** These count only in a few words that somebody typed. In a traceback, 1213 may be a line number. */
  terms?: string[];
}

const SERIALIZATION = ["40001", "serialization failure", "SerializationFailure", "could not serialize access"];

export const PAGES: Page[] = [
  {
    address: "errors/deadlock-detected/",
    title: "deadlock detected",
    phrases: ["deadlock detected", "DeadlockDetected", "DeadlockDetectedError", "TRDeadlockDetected", "40P01"],
    terms: ["deadlock", "Deadlocked", "DeadlockLoserDataAccessException", "DeadlockException", "P2034"],
  },
  {
    address: "errors/mysql-deadlock-found/",
    title: "Deadlock found when trying to get lock",
    phrases: ["Deadlock found when trying to get lock", "ER_LOCK_DEADLOCK", "LATEST DETECTED DEADLOCK", "error 1213"],
    terms: [
      "1213",
      "deadlock",
      "mysql deadlock",
      "Deadlocked",
      "DeadlockLoserDataAccessException",
      "DeadlockException",
    ],
  },
  {
    address: "errors/concurrent-update/",
    title: "could not serialize access due to concurrent update",
    phrases: [
      "could not serialize access due to concurrent update",
      "already moved to another partition",
      ...SERIALIZATION,
    ],
    terms: ["SerializationError", "CannotSerializeTransactionException", "TRSerializationFailure"],
  },
  {
    address: "errors/read-write-dependencies/",
    title: "could not serialize access due to read/write dependencies",
    phrases: [
      "could not serialize access due to read/write dependencies",
      "identification as a pivot",
      ...SERIALIZATION,
    ],
    terms: ["SerializationError", "CannotSerializeTransactionException", "TRSerializationFailure"],
  },
  {
    address: "errors/concurrent-delete/",
    title: "could not serialize access due to concurrent delete",
    phrases: ["could not serialize access due to concurrent delete", ...SERIALIZATION],
  },
  {
    address: "errors/could-not-obtain-lock/",
    title: "could not obtain lock on row",
    phrases: [
      "could not obtain lock on row",
      "could not obtain lock on relation",
      "LockNotAvailable",
      "LockNotAvailableError",
      "lock_not_available",
      "55P03",
      "could not be acquired immediately and NOWAIT is set",
      "ER_LOCK_NOWAIT",
    ],
    terms: ["3572", "CannotAcquireLockException", "PessimisticLockException"],
  },
  {
    address: "errors/could-not-obtain-lock/#lock-timeout",
    title: "canceling statement due to lock timeout",
    phrases: ["canceling statement due to lock timeout", "cancelling statement due to lock timeout"],
  },
  {
    address: "errors/mysql-lock-wait-timeout/",
    title: "Lock wait timeout exceeded",
    phrases: ["Lock wait timeout exceeded", "ER_LOCK_WAIT_TIMEOUT", "LockWaitTimeout", "error 1205"],
    terms: ["1205", "LockWaitTimeoutException", "innodb_lock_wait_timeout"],
  },
  {
    address: "errors/duplicate-key/",
    title: "duplicate key value violates unique constraint",
    phrases: [
      "duplicate key value violates unique constraint",
      "UniqueViolation",
      "UniqueViolationError",
      "unique_violation",
      "23505",
      "RecordNotUnique",
      "Unique constraint failed",
      "Duplicate entry",
      "ER_DUP_ENTRY",
    ],
    terms: ["1062", "P2002", "IntegrityError", "DuplicateKeyException", "get_or_create"],
  },
  {
    address: "errors/transaction-is-aborted/",
    title: "current transaction is aborted",
    phrases: [
      "current transaction is aborted",
      "commands ignored until end of transaction block",
      "InFailedSqlTransaction",
      "InFailedSQLTransactionError",
      "in_failed_sql_transaction",
      "25P02",
      "PendingRollbackError",
      "An error occurred in the current transaction",
    ],
  },
  {
    address: "phantoms/exclusion/",
    title: "conflicting key value violates exclusion constraint",
    phrases: ["conflicting key value violates exclusion constraint", "ExclusionViolation", "23P01"],
  },
  {
    address: "row-locks/timeouts/",
    title: "Timeouts for waiters and for idle transactions",
    phrases: ["terminating connection due to idle-in-transaction timeout", "IdleInTransactionSessionTimeout", "25P03"],
  },
  {
    address: "who-blocks-whom/",
    title: "Who blocks whom",
    phrases: ["canceling statement due to statement timeout", "still waiting for ShareLock", "QueryCanceled", "57014"],
  },
  {
    address: "migrations/#mysql",
    title: "Waiting for table metadata lock",
    phrases: ["Waiting for table metadata lock"],
  },
  {
    address: "recipes/#debit",
    title: "Locking a row from Django, SQLAlchemy, psycopg or node-postgres",
    phrases: ["select_for_update cannot be used outside of a transaction"],
    terms: ["select_for_update", "with_for_update", "forUpdate", "lockForUpdate", "with_lock", "PESSIMISTIC_WRITE"],
  },
  {
    address: "recipes/#version-column",
    title: "The version column in application code",
    phrases: ["StaleDataError", "StaleObjectError", "OptimisticLockException", "StaleObjectStateException"],
    terms: ["version_id_col", "lock_version"],
  },
];
