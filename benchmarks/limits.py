"""How long each script of tests/too_much.py takes to be refused, and in how much memory: python -m benchmarks.limits

Each is run by `lesson-engine run --json` in a process of its own. Words on the command line choose scripts by name.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.too_much import TOO_MUCH

ENGINE = [sys.executable, "-c", "import sys; from lesson_engine.cli import main; sys.exit(main())"]
GIVE_UP_SECONDS = 20
GIVE_UP_BYTES = 2**30


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (GIVE_UP_SECONDS, GIVE_UP_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (GIVE_UP_BYTES, GIVE_UP_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def measure(dialect: str, path: Path) -> str:
    command = [*ENGINE, "run", "--json", "--dialect", dialect, str(path)]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, preexec_fn=confine)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        start = output.read(2000).decode().partition(', "steps"')[0]
    refused = json.loads(start + "}")["refused"] if process.returncode == 2 else None
    ending = refused["message"] if refused else f"NOT REFUSED: status {process.returncode}"
    return f"{usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss // 1024} | {ending}"


def main() -> None:
    print("| Script | Database | Seconds | Peak memory, MB | Refusal |\n|---|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "script.sql")
        # The largest goes last, since a child's peak memory starts from its parent's.
        for (dialect, name), script in sorted(TOO_MUCH.items(), key=lambda case: "100 MB" in case[0][1]):
            if not sys.argv[1:] or any(word in f"{name} {dialect}" for word in sys.argv[1:]):
                path.write_text(script(), encoding="utf-8")
                print(f"| {name} | {dialect} | {measure(dialect, path)} |", flush=True)


if __name__ == "__main__":
    main()
