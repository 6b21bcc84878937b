"""Real servers for the tests: one that is already running, or one started on loopback for the occasion.

POSTGRES_TEST_DSN, MYSQL_TEST_DSN    a running server, in which scratch databases may be made
POSTGRES_BIN, MYSQL_BIN              the folder of the server's programs, if they are not on PATH
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from lesson_engine.verify.command import PRODUCTS, scratch_database
from lesson_engine.verify.real import ServerTrouble

PROGRAMS = {"postgres": "postgres", "mysql": "mysqld"}
SHARED_MEMORY = Path("/dev/shm")
POSTGRES_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "autovacuum": "off",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "timezone": "UTC",
    "max_prepared_transactions": "10",
}
MYSQL_OPTIONS = [
    "--bind-address=127.0.0.1",
    "--mysqlx=off",
    # The binary log stays on, as it is by default. Without it an UPDATE that changes nothing still writes.
    "--sync-binlog=0",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=off",
    "--innodb-stats-auto-recalc=off",
]


class NoServer(Exception):
    pass


@contextmanager
def real_server(dialect, release=None):
    """Yield a DSN. Programs of another `release` than that, such as "18", are not started."""
    if dsn := os.environ.get(f"{dialect.upper()}_TEST_DSN"):
        yield dsn
        return
    program = shutil.which(PROGRAMS[dialect], path=os.environ.get(f"{dialect.upper()}_BIN"))
    advice = f"put {PROGRAMS[dialect]} on PATH, or set {dialect.upper()}_BIN or {dialect.upper()}_TEST_DSN"
    if not program:
        raise NoServer(f"no real {PRODUCTS[dialect]} to compare with: {advice}")
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    if release and not re.search(rf" {re.escape(release)}\.", banner):
        raise NoServer(f"{program} is not {PRODUCTS[dialect]} {release}: {advice}")
    start = {"postgres": _postgres, "mysql": _mysql}[dialect]
    with tempfile.TemporaryDirectory(prefix=f"lesson-{dialect}-", dir=_folder_in_memory()) as name:
        folder = Path(name)
        # Neither server agrees to run as root.
        user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        initialise, serve, dsn, stop = start(Path(program).resolve(), folder, _free_port())
        log = folder / "log"
        with log.open("w") as output:
            how = {"user": user, "cwd": folder, "stdout": output, "stderr": output}
            if subprocess.run(initialise, **how).returncode:
                raise RuntimeError(log.read_text())
            with subprocess.Popen(serve, start_new_session=True, **how) as server:
                try:
                    _await(dsn, server, log)
                    yield dsn
                finally:
                    server.send_signal(stop)


def _postgres(program, folder, port):
    data = folder / "data"
    initialise = [program.with_name("initdb"), "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8"]
    settings = [f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()]
    serve = [program, "-D", data, "-p", str(port), *settings]
    dsn = f"postgresql://postgres@127.0.0.1:{port}/postgres"
    return [*initialise, "--locale=C", "--no-sync"], serve, dsn, signal.SIGQUIT


def _mysql(program, folder, port):
    common = [program, "--no-defaults", f"--datadir={folder / 'data'}"]
    serve = [*common, f"--port={port}", f"--socket={folder / 'socket'}", *MYSQL_OPTIONS]
    return [*common, "--initialize-insecure"], serve, f"mysql://root@127.0.0.1:{port}/", signal.SIGKILL


def _folder_in_memory():
    """MySQL flushes each new table's file whatever its settings. A container's /dev/shm is often too small to help."""
    return SHARED_MEMORY if SHARED_MEMORY.is_dir() and shutil.disk_usage(SHARED_MEMORY).free > 2**32 else None


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _await(dsn, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with scratch_database(dsn):
                return
        except ServerTrouble:
            time.sleep(0.2)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
