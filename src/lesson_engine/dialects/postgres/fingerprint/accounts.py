"""Every field of a server's state, and whether the fingerprint covers it.

To add a field: copy it in `copy()`, describe it in the fingerprint, and list it here. Leave it out only with a reason.
"""

from lesson_engine.model.searchable import Account

FOR_EVENTS = "only events and pictures report it"
FOR_VIEWS = "only system views and functions that see everything show it"
CACHE = "it is computed from the rest, and changes no result"
BY_ORDER = "it only numbers things, and their order is covered"
PRIVATE = "it belongs to a suspended statement, which the search knows by its trail"

DATABASE = Account(
    "now catalog files sequences shelved_sequences transactions locks ssi backends last_oid",
    options="it is the same throughout a search",
    events="it is output",
    **dict.fromkeys(["work", "kept"], "it only counts toward a limit"),
    lookout="it is the search's own, and is empty between moves",
    plan_choices=PRIVATE,
    multixacts_seen="it is the search's own",
    settings="only set-up changes them",
    maintained=FOR_VIEWS,
    deadlocks=FOR_VIEWS,
    last_pid=FOR_VIEWS,
    timers_started=BY_ORDER,
)
BACKEND = Account(
    """name settings lasting_settings prepared last_values transaction activity stack closed waiting pending draws
    mailbox known_bounds custom_plans""",
    temporary="it only names a schema, and the catalog is covered",
    database="it is the server itself",
    pid=FOR_VIEWS,
    transactions_begun=FOR_VIEWS,
    recording=FOR_EVENTS,
    pauses="it is the same throughout a search",
    step=FOR_EVENTS,
    notices="no outcome depends on notices",
    _overlay=CACHE,
    _names=CACHE,
)
TRANSACTION = Account(
    """started isolation read_only deferrable timer levels last_level block failed deadline xids queried snapshot
    catalog activity changes deferred deferrals announcements prepared_as""",
    command="the next command sees all earlier ones, however many they were",
    serializable="it finds the tracked transaction, which is covered under its session's name",
)
LEVEL = Account("number name settings lasting_settings changes deferred deferrals read_only xid")
AFTER_EVENT = Account("constraint table old new on_parent batch")

ACCOUNTS = {
    "Server": DATABASE,
    "Backend": BACKEND,
    "Transaction": TRANSACTION,
    "Level": LEVEL,
    "AfterEvent": AFTER_EVENT,
    "Activity": Account(
        "statement_started state_changed active timer statement_deadline", connected=FOR_VIEWS, query=FOR_VIEWS
    ),
    "Mailbox": Account("channels queued sent"),
    "StatementStack": Account("running unnamed_cursors", cursors="no fingerprint is taken while one is open"),
    "Running": Account("snapshot scans found", open_indexes=FOR_VIEWS),
    "Waiting": Account(
        "kind done until began timer unchecked failure",
        request="it is in its lock's queue",
        backend=CACHE,
        blockers=CACHE,
        want=PRIVATE,
    ),
    "Transactions": Account("next_xid next_multixact latest_ended running aborted owners", running_tops=CACHE),
    "Snapshot": Account("xmin xmax running", step=FOR_EVENTS, owners=CACHE),
    "Heap": Account("versions xmax pages indexes stubs measured frozen_before _filling", scanned=CACHE),
    "Page": Account("free items unused pruned_at"),
    "Version": Account("tid values xmin root", cmin=PRIVATE, step=FOR_EVENTS, size=CACHE, table=CACHE),
    "Xmax": Account("members shown writer next moved", cmax=PRIVATE),
    "Locker": Account("xid mode writes", step=FOR_EVENTS, cause=FOR_EVENTS),
    "IndexEntries": Account("keys _splits has_root", versions=CACHE),
    "LockManager": Account("holders queues", waiting=CACHE, _taken=CACHE),
    "Tag": Account("locktype ids"),
    "Grant": Account("mode level", step=FOR_EVENTS, cause=FOR_EVENTS),
    "Request": Account("session grant", tag=CACHE, granted=CACHE, rival="it is acted on as soon as it is set"),
    "Ssi": Account("tracked", commits=BY_ORDER, started=BY_ORDER),
    "Serializable": Account(
        """session snapshot began read_only reads readers threats unsafe xid wrote doomed prepared committed
        finished_before earliest_out""",
        number=BY_ORDER,
        writers="it mirrors the others' readers",
    ),
    "ReadLocks": Account("locks"),
    "Read": Account("", step=FOR_EVENTS, target=FOR_EVENTS),
    "EarliestOut": Account("when", dependency=FOR_EVENTS),
    "Place": Account("kind oid where"),
}
"""By the name of the class. The catalog and its definitions never change, and count by identity or whole."""
