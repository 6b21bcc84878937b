"""LISTEN and NOTIFY. Both take effect at the commit, and a listener hears nothing while it is in a transaction."""

from collections.abc import Sequence

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.model.events import Notified
from lesson_engine.model.server import Notification
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.control import Listen, Notify

PAGE_BYTES = 8192
QUEUE_PAGES = 1_048_576


def announce(backend: Backend, action: Listen | Notify) -> None:
    if isinstance(action, Notify):
        if not action.channel:
            raise SqlError("22023", "channel name cannot be empty")
        for what, text, limit in (("channel name", action.channel, 64), ("payload string", action.payload, 8000)):
            if len(text.encode()) >= limit:
                raise SqlError("22023", f"{what} too long")
    transaction = backend.current
    backend.spend(len(transaction.announcements) // 100)
    transaction.announcements += ((backend.level, action),)


def publish(backend: Backend, actions: Sequence[Listen | Notify]) -> None:
    """Of two equal notifications from one transaction, only the first is sent."""
    channels = backend.mailbox.channels
    for action in actions:
        if isinstance(action, Listen):
            named = channels if action.channel is None else {action.channel}
            channels = channels | named if action.listens else channels - named
    backend.mailbox = backend.mailbox._replace(channels=channels)
    news = dict.fromkeys(
        Notification(backend.name, one.channel, one.payload) for one in actions if isinstance(one, Notify)
    )
    for listener in backend.database.backends.values():
        if listener.mailbox.channels:
            listener.mailbox = listener.mailbox._replace(queued=(*listener.mailbox.queued, *news))
            if listener.transaction is None and not listener.activity.active:
                _send(listener)


def _send(backend: Backend) -> None:
    channels, queued, sent = backend.mailbox
    backend.mailbox = backend.mailbox._replace(
        queued=(), sent=(*sent, *(one for one in queued if one.channel in channels))
    )


def collect(backend: Backend) -> tuple[Notification, ...]:
    """A client looks for notifications when a statement of its own has ended."""
    if backend.transaction is None:
        _send(backend)
    sent, backend.mailbox = backend.mailbox.sent, backend.mailbox._replace(sent=())
    for one in sent:
        backend.emit(Notified, one.sender, one.channel, one.payload)
    return sent


def queue_usage(backend: Backend) -> float:
    """The share of the queue that the slowest listener has yet to read, in whole pages."""

    def size(one: Notification) -> int:
        return (16 + len(f"{one.channel} {one.payload} ".encode()) + 3) // 4 * 4

    unread = max(sum(map(size, other.mailbox.queued)) for other in backend.database.backends.values())
    return unread // PAGE_BYTES / QUEUE_PAGES
