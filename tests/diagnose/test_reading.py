"""Reports and logs as people paste them. Each mangling starts from what a real server wrote."""

import csv
import html
import io
import json
import random
import re

import pytest

from lesson_engine import limits
from lesson_engine.diagnose.reading.deadlock import Logged
from lesson_engine.diagnose.reading.logs import read_log
from lesson_engine.diagnose.reading.reports import find_deadlocks
from lesson_engine.diagnose.schema.assembly import schemas
from lesson_engine.diagnose.schema.dump import read_definitions
from lesson_engine.diagnose.schema.records import row_of
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.telling import report_words
from lesson_engine.sql.errors import Refusal
from tests.diagnose.provoking import SCRIPTS, recorded

POSTGRES, INNODB = recorded("transfer").report, recorded("parent").report
PREFIX = re.compile(r"(?m)^(\S+ \S+ UTC) \[(\d+)\] ")


def only(text):
    [group] = find_deadlocks(text).groups
    return group.deadlock


def gist(text):
    return [
        (one.id, " ".join(one.statement.split()), one.wants, one.holds, one.context.relation)
        for one in only(text).waiters
    ]


def fields(report):
    parts = re.findall(r"(?s)(ERROR|DETAIL|HINT|CONTEXT|STATEMENT):  (.*?)\n(?!\t)", report)
    return {label.lower(): text.replace("\n\t", "\n") for label, text in parts}


def as_json(report):
    named = fields(report)
    return json.dumps(
        {"pid": int(PREFIX.match(report)[2]), "error_severity": "ERROR", "message": named.pop("error"), **named}
    )


def as_csv(report):
    named, (time, pid), out = fields(report), PREFIX.match(report).groups(), io.StringIO()
    head = [time, "app", "db", pid, "", "", 1, "", "", "", 0, "ERROR", "40P01"]
    csv.writer(out).writerow(
        [*head, named["error"], named["detail"], named["hint"], "", "", named["context"], named["statement"]]
    )
    return out.getvalue()


def each_line(prefix):
    return lambda text: "".join(prefix.format(number) + line for number, line in enumerate(text.splitlines(True), 1))


MANGLINGS = {
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quoted in a mail": each_line("> "),
    "docker compose": each_line("db-1  | "),
    "syslog": each_line("Mar  4 05:06:07 db1 server[77]: [9-{}] "),
    "joined into one line": lambda text: " ".join(text.split()),
    "without indentation": lambda text: re.sub(r"(?m)^\s+", "", text),
    "escaped as HTML": html.escape,
    "inside a JSON string": lambda text: json.dumps({"level": "error", "text": text}),
    "in a bug report": lambda text: f"We see this nightly:\n\n```\n{text}\n```\n\nAny idea why?",
}
POSTGRES_FORMS = {
    "no prefix": lambda text: PREFIX.sub("", text),
    "RDS's prefix": lambda text: PREFIX.sub(r"\1:10.0.0.9(5512):app@db:[\2]:", text),
    "rsyslog's escapes": lambda text: text.replace("\n\t", "#012#011"),
    "jsonlog": as_json,
    "csvlog": as_csv,
}


@pytest.mark.parametrize("mangle", [*MANGLINGS.values(), *POSTGRES_FORMS.values()], ids=[*MANGLINGS, *POSTGRES_FORMS])
def test_postgres_report_reads_the_same_however_it_was_pasted(mangle):
    assert gist(mangle(POSTGRES)) == gist(POSTGRES)
    assert sorted(one[1] for one in gist(POSTGRES)) == [
        "UPDATE purses SET coins = coins + 5 WHERE id = 9302",
        "UPDATE purses SET coins = coins + 7, holder = 'ada@example.org' WHERE id = 4711",
    ]


@pytest.mark.parametrize(
    "mangle", [*MANGLINGS.values(), lambda text: text.replace("*", "")], ids=[*MANGLINGS, "no asterisks"]
)
def test_innodb_report_reads_the_same_however_it_was_pasted(mangle):
    assert gist(mangle(INNODB)) == gist(INNODB)
    assert {(one.wants.mode, one.holds[0].mode) for one in only(INNODB).waiters} == {("X,REC_NOT_GAP", "S,REC_NOT_GAP")}


def test_mysql_5_5_shows_only_what_the_second_transaction_holds():
    old = re.sub(r"(?s)\*\*\* \(1\) HOLDS.*?(?=\*\*\*)", "", INNODB).replace("index PRIMARY", "index `PRIMARY`")
    old = re.sub(r"(TRANSACTION|trx id) (\d+)", lambda found: f"{found[1]} {int(found[2]):X}", old)
    assert [(one.wants.index, len(one.holds)) for one in only(old).waiters] == [("PRIMARY", 0), ("PRIMARY", 1)]


def test_records_are_decoded_with_the_table_and_without():
    deadlock = only(INNODB)
    [schema] = schemas(deadlock, read_definitions(recorded("parent").schema, "mysql"), ["", ""], [], [])
    lock = deadlock.waiters[0].wants
    row = row_of(schema.tables["posts"], lock, lock.records[0], key_only=False)
    assert row == {
        "id": "70214",
        "title": "Spring sale",
        "price": "-1234.56",
        "made": "2026-03-04 05:06:07",
        "likes": "0",
    }
    assert "`id = 70214`" in report_words.members(deadlock, schema)[0].waits
    assert "`(70214)`" in report_words.members(deadlock, Schema("mysql"))[0].waits


CLIENT = "deadlock detected\nDETAIL:  " + fields(POSTGRES)["detail"].split(".\nProcess ")[0] + ".\n"
FOUND = "Deadlock found when trying to get lock; try restarting transaction"


@pytest.mark.parametrize(
    ("error", "statement"),
    [
        (
            f"{CLIENT}[SQL: DELETE FROM t WHERE a = %(a)s]\n[parameters: {{'a': \"x'y\"}}]\n",
            "DELETE FROM t WHERE a = 'x''y'",
        ),
        (f"PG::TRDeadlockDetected: ERROR:  {CLIENT}: DELETE FROM t WHERE a = 1\n", "DELETE FROM t WHERE a = 1"),
        (f"Mysql2::Error: {FOUND}: DELETE FROM `t`\n  from app.rb:3", "DELETE FROM `t`"),
        (
            f"SQLSTATE[40001]: 1213 {FOUND} (Connection: mysql, SQL: delete from `t` where (a = 1))",
            "delete from `t` where (a = 1)",
        ),
        (f"Error: {FOUND}\n  code: 'ER_LOCK_DEADLOCK',\n  sql: 'DELETE FROM t',\n", "DELETE FROM t"),
        (f"django.db.utils.OperationalError: (1213, '{FOUND}')", ""),
    ],
)
def test_a_client_quotes_only_its_own_statement(error, statement):
    first, *others = only(error).waiters
    assert (first.statement, [other.statement for other in others if other.statement]) == (statement, [])


def test_repeats_are_grouped_and_the_commonest_comes_first():
    repeats = "".join(
        re.sub(r"transaction (\d+)", rf"transaction {n}\1", POSTGRES).replace("4711", str(n)) for n in range(1, 4)
    )
    groups = find_deadlocks(recorded("cascade").report + repeats).groups
    assert [group.count for group in groups] == [3, 1]
    assert any(one.statement.endswith("id = 3") for one in groups[0].deadlock.waiters)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No deadlock was found"),
        ("SELECT 1;", "No deadlock was found"),
        ("ERROR 1205 (HY000): Lock wait timeout exceeded; try restarting transaction", "not a deadlock"),
        ("INNODB MONITOR OUTPUT\nTRANSACTIONS", "no LATEST DETECTED DEADLOCK"),
    ],
)
def test_other_text_gets_a_clear_message(text, message):
    with pytest.raises(Refusal, match=message):
        find_deadlocks(text)


def test_a_log_past_the_limit_is_refused():
    with pytest.raises(Refusal, match="limit of 64 MB"):
        find_deadlocks(" " * (limits.LOG_BYTES + 1))


LOGS = {
    "PostgreSQL": "2026-03-04 05:06:07.100 UTC [7] LOG:  execute s1: UPDATE t SET a = $1 WHERE b = $2\n"
    "2026-03-04 05:06:07.100 UTC [7] DETAIL:  Parameters: $1 = 'it''s', $2 = NULL\n",
    "Django": "DEBUG [7] django.db.backends (0.002) UPDATE t SET a = 'it''s' WHERE b = NULL"
    '; args=("it\'s", None); alias=default\n',
    "SQLAlchemy": "2026-03-04 05:06:07,100 INFO [7] sqlalchemy.engine.Engine UPDATE t SET a = %s WHERE b = %s\n"
    '2026-03-04 05:06:07,100 INFO [7] sqlalchemy.engine.Engine [generated in 0.0001s] ("it\'s", None)\n',
    "Rails": "[7]   \x1b[1m\x1b[36mT Update (0.4ms)\x1b[0m  \x1b[1mUPDATE t SET a = $1 WHERE b = $2\x1b[0m"
    '  [["a", "it\'s"], ["b", nil]]\n',
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_logs_parameters_are_written_into_its_statements(kind):
    [entry] = read_log(LOGS[kind], only(POSTGRES))
    assert Logged(entry.session.strip("[]"), entry.sql) == Logged("7", "UPDATE t SET a = 'it''s' WHERE b = NULL")


def test_django_logs_a_statement_when_it_ends_so_its_duration_places_it():
    log = (
        "2026-03-04 05:06:07,500 [one] (0.001) SELECT 2; args=(); alias=default\n"
        "2026-03-04 05:06:08,000 [two] (0.900) SELECT 1; args=(); alias=default\n"
    )
    assert [entry.sql for entry in read_log(log, only(POSTGRES))] == ["SELECT 1", "SELECT 2"]


def damaged(text, chance):
    scraps = [
        "'",
        '"',
        "`",
        "\\",
        "\0",
        "\n",
        "(",
        ")",
        "{",
        "$1",
        "/*",
        "--",
        ";",
        "é",
        "9" * 30,
        "Process 1: ",
        "*** ",
    ]
    for _ in range(chance.randint(1, 5)):
        start = chance.randrange(len(text) + 1)
        end = min(start + chance.choice([0, 1, 3, 40, 400]), len(text))
        text = text[:start] + chance.choice(["", "", chance.choice(scraps), text[start:end] * 2]) + text[end:]
    return text


def test_no_damage_gives_more_than_a_refusal():
    reports = [*(recorded(name).report for name in SCRIPTS), as_json(POSTGRES), as_csv(POSTGRES), CLIENT]
    logs = [*(recorded(name).log for name in SCRIPTS), *LOGS.values()]
    read = 0
    for seed in range(600):
        chance = random.Random(seed)
        try:
            deadlock = find_deadlocks(damaged(chance.choice(reports), chance)).groups[0].deadlock
        except Refusal:
            continue
        report_words.members(deadlock, Schema(deadlock.dialect))
        read_log(damaged(chance.choice(logs), chance), deadlock)
        read += 1
    assert read > 400
