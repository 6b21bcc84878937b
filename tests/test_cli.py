import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lesson_engine import limits
from lesson_engine.cli import main

PROGRAM = "import sys; from lesson_engine.cli import main; sys.exit(main())"
RACE = """CREATE TABLE t (n int);
A: INSERT INTO t SELECT count(*) FROM t;
B: INSERT INTO t VALUES (5);
Check: SELECT min(n) = 0 FROM t;
"""


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return (main(line.split()), *capsys.readouterr())

    return call


def test_each_file_gets_one_json_line_and_the_highest_status_wins(command):
    status, out, _ = command("run --json good failing missing good", good=RACE, failing="Check: SELECT false;")
    answers = [json.loads(line) for line in out.splitlines()]
    assert status == 2
    assert [(len(answer["steps"]), bool(answer["refused"])) for answer in answers] == [
        (3, False),
        (1, False),
        (0, True),
        (3, False),
    ]
    assert (command("run good")[0], command("run good failing")[0]) == (0, 1)


@pytest.mark.parametrize("verb", ["run", "explore"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8 text"),
        ("A: SELECT 1;".encode("utf-16-le"), "not UTF-8 text"),
        pytest.param(b" " * (limits.SCRIPT_BYTES + 1), "larger than the limit", id="large"),
    ],
)
def test_a_bad_file_gets_one_sentence(command, verb, content, words):
    status, out, err = command(f"{verb} bad", **({} if content is None else {"bad": content}))
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert words in err


def test_explore_exits_by_what_it_found(command):
    status, out, _ = command("explore --json race", race=RACE)
    assert (status, [outcome["failed"] for outcome in json.loads(out)["outcomes"]]) == (1, [True, False])
    assert command("explore safe", safe=RACE.replace("= 0", "< 5"))[0] == 0
    status, out, _ = command("explore --json --budget 1 safe")
    assert (status, json.loads(out)["complete"]) == (3, False)


def test_a_spec_prints_as_isolationtester(command):
    status, out, _ = command("run one.spec", **{"one.spec": "session a step x { BEGIN; }"})
    assert (status, out) == (0, "Parsed test spec with 1 sessions\n\nstarting permutation: x\nstep x: BEGIN;\n")
    assert command("explore one.spec")[0] == 2


def test_standard_input_through_a_pipe_has_no_colour():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, "run", "-"], input="A: SELECT 'é' || 'è';".encode(), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "éè" in done.stdout.decode()
    assert b"\x1b" not in done.stdout


@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "no space left on device"), (">&-", "it is closed")])
def test_an_output_that_cannot_be_written_is_not_a_failed_check(redirection, cause):
    command = ["sh", "-c", f'"$0" -c "$1" run - {redirection}', sys.executable, PROGRAM]
    done = subprocess.run(command, input="SELECT 1;", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"The output cannot be written: {cause}.\n")


def test_the_examples_of_the_reference_run(command):
    page = (Path(__file__).parents[1] / "docs/reference/command-line.md").read_text(encoding="utf-8")
    examples = re.findall(r"^lesson-engine (.*) - <<'SQL'\n((?s:.*?))^SQL$", page, re.MULTILINE)
    assert [command(f"{line} example", example=script)[0] for line, script in examples] == [0, 0]
