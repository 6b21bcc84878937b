"""The recipes for SQLAlchemy's ORM, over psycopg 3. `engine` comes from create_engine("postgresql+psycopg://…")."""

# --8<-- [start:set-up]
import random
import time
from datetime import datetime

from sqlalchemy import BigInteger, func, select, text, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from sqlalchemy.orm.attributes import flag_modified
from sqlalchemy.orm.exc import StaleDataError


class Base(DeclarativeBase):
    pass


class Account(Base):
    __tablename__ = "accounts"
    id: Mapped[int] = mapped_column(primary_key=True)
    balance: Mapped[int] = mapped_column(BigInteger)


class Job(Base):
    __tablename__ = "jobs"
    id: Mapped[int] = mapped_column(primary_key=True)
    payload: Mapped[str]
    state: Mapped[str]
    claimed_at: Mapped[datetime | None]
    attempts: Mapped[int]
    # --8<-- [end:set-up]


# --8<-- [start:debit-unsafe]
def debit_unsafe(engine, id, cents):
    with Session(engine) as session, session.begin():
        # No lock: another debit can read the same balance.
        account = session.get_one(Account, id)
        if account.balance < cents:
            return "insufficient"
        account.balance -= cents
        return "done"
    # --8<-- [end:debit-unsafe]


# --8<-- [start:debit]
def debit(engine, id, cents):
    try:
        with Session(engine) as session, session.begin():
            session.execute(text("SET LOCAL lock_timeout = '2s'"))
            lock = {"key_share": True}  # FOR NO KEY UPDATE
            account = session.get_one(Account, id, with_for_update=lock)
            if account.balance < cents:
                return "insufficient"
            account.balance -= cents
            return "done"
    except DBAPIError as error:
        if error.orig.sqlstate == "55P03":  # lock_not_available
            return "busy"
        raise
    # --8<-- [end:debit]


# --8<-- [start:claim]
def claim_job(engine):
    ready = select(Job).filter_by(state="ready").order_by(Job.id)
    with Session(engine) as session, session.begin():
        job = session.scalar(ready.limit(1).with_for_update(skip_locked=True))
        if job is None:
            return None
        job.state, job.claimed_at = "running", func.now()
        job.attempts += 1
        return job.id, job.payload, job.attempts


def finish_job(engine, id, attempts):
    mine = update(Job).filter_by(id=id, state="running", attempts=attempts)
    with engine.begin() as conn:
        return conn.execute(mine.values(state="done")).rowcount == 1
    # --8<-- [end:claim]


# --8<-- [start:version]
class Document(Base):
    __tablename__ = "documents"
    id: Mapped[int] = mapped_column(primary_key=True)
    body: Mapped[str]
    version: Mapped[int] = mapped_column()
    # Every UPDATE now checks the version, and adds one to it.
    __mapper_args__ = {"version_id_col": version}


def save_document(engine, id, version_read, body):
    try:
        with Session(engine) as session, session.begin():
            document = session.get_one(Document, id)
            # The ORM checks the version that this session loaded.
            # The one that the user saw is for us to check.
            if document.version != version_read:
                return False
            document.body = body
            # With the same body, the ORM would send no UPDATE at all.
            flag_modified(document, "body")
            return True
    except StaleDataError:
        return False
    # --8<-- [end:version]


# --8<-- [start:retry]
# serialization_failure and deadlock_detected
RETRYABLE = ("40001", "40P01")


def serializable(engine, work, attempts=5):
    engine = engine.execution_options(isolation_level="SERIALIZABLE")
    for attempt in range(1, attempts + 1):
        try:
            with Session(engine) as session, session.begin():
                result = work(session)
                session.execute(select(1))  # fails if `work` caught a database error
                return result
        except DBAPIError as error:
            if error.orig.sqlstate not in RETRYABLE or attempt == attempts:
                raise
            time.sleep(random.uniform(0, 0.01 * 2**attempt))


def debit_with_retry(engine, id, cents):
    def work(session):
        account = session.get_one(Account, id)
        if account.balance < cents:
            return "insufficient"
        account.balance -= cents
        return "done"

    return serializable(engine, work)
    # --8<-- [end:retry]
