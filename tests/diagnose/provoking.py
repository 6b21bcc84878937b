"""Runs a script on a real server, and collects what that server then has to say: its report and its statement log.

`python -m tests.diagnose.provoking` records both anew for each script in incidents/.
"""

import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from lesson_engine.explore.outcomes import DEADLOCK_CODES
from lesson_engine.script.reader import read_script
from lesson_engine.verify.command import run_on, scratch_database
from lesson_engine.verify.dsn import mysql_login
from tests.servers import real_server

SCRIPTS = {path.name.partition(".")[0]: path for path in sorted(Path(__file__).with_name("incidents").glob("*.sql"))}
POSTGRES_LOG = "current_setting('data_directory') || '/../log'"
"""Where tests/servers.py sends it."""


@dataclass(frozen=True)
class Incident:
    report: str
    log: str
    schema: str


def dialect_of(name):
    return "mysql" if ".mysql" in SCRIPTS[name].suffixes else "postgres"


def schema_of(script, dialect):
    return "".join(f"{item.source}\n" for item in read_script(script, dialect).setup)


def recorded(name):
    path = SCRIPTS[name]
    report, log = (path.with_name(f"{name}.{kind}.txt").read_text(encoding="utf-8") for kind in ("report", "log"))
    return Incident(report, log, schema_of(path.read_text(encoding="utf-8"), dialect_of(name)))


def provoke(dsn, database, script):
    """None if the server met no deadlock, or does not report that kind."""
    parsed = read_script(script, database.dialect)
    collect = _postgres if database.dialect == "postgres" else _mysql
    run, report, log = collect(dsn, database, script, parsed)
    deadlocked = any(step.error and step.error.code in DEADLOCK_CODES for step in run.steps)
    return Incident(report, log, schema_of(script, database.dialect)) if deadlocked and report else None


def _of_the_sessions(log, session):
    """Only those that began a transaction or waited. The rest is verify's own work, such as creating a role."""
    entries = [(re.search(session, entry), entry) for entry in re.split(r"(?m)^(?=\d{4}-)", log)]
    own = {
        found[1] for found, entry in entries if found and re.search("BEGIN;?$|BEGIN I|START TRANS|waiting for", entry)
    }
    own |= {
        found[1] for found, entry in entries if found and re.search(r"Query\t(UPDATE|DELETE|REPLACE|INSERT)", entry)
    }
    return "".join(entry for found, entry in entries if found and found[1] in own)


def _postgres(dsn, database, script, parsed):
    import psycopg

    logging = "".join(f"{session}: SET log_min_messages = warning;\n" for session in parsed.sessions)
    with psycopg.connect(dsn, autocommit=True) as admin:
        [start] = admin.execute(f"SELECT size FROM pg_stat_file({POSTGRES_LOG})").fetchone()
        admin.execute("ALTER SYSTEM SET log_statement = 'all'").execute("SELECT pg_reload_conf()")
        try:
            run = run_on(database, script[: parsed.body] + logging + script[parsed.body :])
        finally:
            admin.execute("ALTER SYSTEM RESET log_statement").execute("SELECT pg_reload_conf()")
        [log] = admin.execute(f"SELECT pg_read_file({POSTGRES_LOG}, %s, 10000000)", [start]).fetchone()
    log = _of_the_sessions(log, r"\[(\d+)\]")
    lines = log.splitlines(keepends=True)
    first = next((at for at, line in enumerate(lines) if "ERROR:  deadlock detected" in line), len(lines))
    last = next((at for at in range(first, len(lines)) if "STATEMENT:  " in lines[at]), first)
    while last + 1 < len(lines) and lines[last + 1].startswith("\t"):
        last += 1
    return run, "".join(lines[first : last + 1]), log


def _mysql(dsn, database, script, parsed):
    import pymysql

    host, port, user, password = mysql_login(dsn)
    with closing(pymysql.connect(host=host, port=port, user=user, password=password, autocommit=True)) as admin:

        def ask(sql):
            with admin.cursor() as cursor:
                cursor.execute(sql)
                return cursor.fetchall()

        def latest():
            status = ask("SHOW ENGINE INNODB STATUS")[0][2]
            return status.partition("LATEST DETECTED DEADLOCK")[2].partition("\nTRANSACTIONS\n")[0]

        before = latest()
        ask("SET GLOBAL general_log = ON")
        try:
            with open(ask("SELECT @@general_log_file")[0][0], encoding="utf-8") as file:
                file.read()
                run = run_on(database, script)
                log = _of_the_sessions(file.read(), r"\t *(\d+) ")
        finally:
            ask("SET GLOBAL general_log = OFF")
        return run, "" if latest() == before else f"LATEST DETECTED DEADLOCK{latest()}", log


def main():
    for dialect in ("postgres", "mysql"):
        with real_server(dialect) as dsn, scratch_database(dsn) as database:
            for name, path in SCRIPTS.items():
                if dialect_of(name) == dialect:
                    incident = provoke(dsn, database, path.read_text(encoding="utf-8"))
                    path.with_name(f"{name}.report.txt").write_text(incident.report, encoding="utf-8")
                    path.with_name(f"{name}.log.txt").write_text(incident.log, encoding="utf-8")


if __name__ == "__main__":
    main()
