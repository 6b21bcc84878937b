"""The recipes for Django, over psycopg 3."""

# --8<-- [start:set-up]
import random
import time

from django.db import OperationalError, connection, models, transaction
from django.db.models import F
from django.db.models.functions import Now


class Account(models.Model):
    balance = models.BigIntegerField()

    class Meta:
        app_label, db_table = "recipes", "accounts"


class Job(models.Model):
    payload = models.TextField()
    state = models.TextField(default="ready")
    claimed_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)

    class Meta:
        app_label, db_table = "recipes", "jobs"


class Document(models.Model):
    body = models.TextField()
    version = models.IntegerField(default=1)

    class Meta:
        app_label, db_table = "recipes", "documents"


def execute(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


def sqlstate(error):
    return getattr(error.__cause__, "sqlstate", None)
    # --8<-- [end:set-up]


# --8<-- [start:debit-unsafe]
def debit_unsafe(id, cents):
    with transaction.atomic():
        # No lock: another debit can read the same balance.
        account = Account.objects.get(id=id)
        if account.balance < cents:
            return "insufficient"
        account.balance -= cents
        account.save(update_fields=["balance"])
        return "done"
    # --8<-- [end:debit-unsafe]


# --8<-- [start:debit]
def debit(id, cents):
    try:
        # durable: fail if a transaction is open already. Inside one,
        # the lock and the timeout would both outlast this block.
        with transaction.atomic(durable=True):
            execute("SET LOCAL lock_timeout = '2s'")
            account = Account.objects.select_for_update(no_key=True).get(id=id)
            if account.balance < cents:
                return "insufficient"
            account.balance -= cents
            account.save(update_fields=["balance"])
            return "done"
    except OperationalError as error:
        if sqlstate(error) == "55P03":  # lock_not_available
            return "busy"
        raise
    # --8<-- [end:debit]


# --8<-- [start:claim]
def claim_job():
    ready = Job.objects.filter(state="ready").order_by("id")
    # durable: fail if a transaction is open already. Inside one,
    # the claim would not commit until the work was over.
    with transaction.atomic(durable=True):
        job = ready.select_for_update(skip_locked=True).first()
        if job is None:
            return None
        job.state, job.claimed_at = "running", Now()
        job.attempts += 1
        job.save(update_fields=["state", "claimed_at", "attempts"])
        return job.id, job.payload, job.attempts


def finish_job(id, attempts):
    mine = Job.objects.filter(id=id, state="running", attempts=attempts)
    return mine.update(state="done") == 1
    # --8<-- [end:claim]


# --8<-- [start:version]
def save_document(id, version_read, body):
    unchanged = Document.objects.filter(id=id, version=version_read)
    return unchanged.update(body=body, version=F("version") + 1) == 1
    # --8<-- [end:version]


# --8<-- [start:retry]
# serialization_failure and deadlock_detected
RETRYABLE = ("40001", "40P01")


def serializable(work, attempts=5):
    for attempt in range(1, attempts + 1):
        try:
            # durable: fail if a transaction is open already, as under
            # ATOMIC_REQUESTS, since that one could not be run again.
            with transaction.atomic(durable=True):
                execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
                result = work()
                execute("SELECT 1")  # fails if `work` caught a database error
                return result
        except OperationalError as error:
            if sqlstate(error) not in RETRYABLE or attempt == attempts:
                raise
            time.sleep(random.uniform(0, 0.01 * 2**attempt))


def debit_with_retry(id, cents):
    def work():
        account = Account.objects.get(id=id)
        if account.balance < cents:
            return "insufficient"
        account.balance -= cents
        account.save(update_fields=["balance"])
        return "done"

    return serializable(work)
    # --8<-- [end:retry]
