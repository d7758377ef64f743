"""The command runs a script as Python does."""

import csv
import io
import signal
import subprocess
import sys

import pytest

from gameprob import cli

TRIALS = "import random\nrandom.seed(2)\nn = 0\nfor _ in range(200):\n    n += random.randint(1, 6) == 6\n"
COMMAND = [sys.executable, "-m", "gameprob", "run"]
EVERYDAY = f"""{TRIALS}
import json, pickle, sys, helper
from collections import namedtuple
class Base:
    sizes = [k * 2 for k in range(3)]
    def name(self):
        return "base"
class Child(Base):
    def name(self):
        return [super().name() + str(k) for k in ()] or super().name()
def numbers():
    for k in range(200):
        yield k
Point = namedtuple("Point", "x")
print(n, repr(n), type(n), json.dumps(n), type(pickle.loads(pickle.dumps(n))) is int, random.random())
print(Child().name(), Point.__module__, sum(numbers()), helper.NAME, __name__, sys.argv, input(), sorted(globals()))
"""


def both(tmp_path, source, *arguments):
    if source is not None:
        (tmp_path / "s.py").write_bytes(source if isinstance(source, bytes) else source.encode())
    options = {"cwd": tmp_path, "capture_output": True, "text": True, "input": "typed\n", "check": False}
    commands = [sys.executable], [*COMMAND, "-o", "table"]
    return [subprocess.run([*command, "s.py", *arguments], **options) for command in commands]


@pytest.mark.parametrize(
    "source",
    [
        EVERYDAY,
        TRIALS + "def ratio(a):\n    return sum([1 / a])\nratio(n - n)\n",
        *(
            pytest.param(source, marks=pytest.mark.slow)
            for source in (
                "for x in range(3)\n    pass\n",
                b"print('\xff')\0",
                TRIALS + "raise SystemExit('enough')\n",
                TRIALS + "try:\n    n / 0\nexcept ZeroDivisionError as error:\n    raise SystemExit(7) from error\n",
                ("\ufeff" + TRIALS + "print('é', n)").replace("\n", "\r\n"),
                ("# coding: cp1252\n" + TRIALS + "print('é', n)").encode("cp1252"),
            )
        ),
    ],
    ids=range(8),
)
def test_output_errors_and_status_are_pythons(tmp_path, source):
    (tmp_path / "helper.py").write_text("NAME = 'helper'\n")
    plain, ours = both(tmp_path, source, "--exact", "-h")
    assert (ours.stdout, ours.returncode) == (plain.stdout, plain.returncode)
    assert ours.stderr == plain.stderr or (b"\0" in source and "Error" in ours.stderr)
    assert (tmp_path / "s.py").read_bytes() == (source if isinstance(source, bytes) else source.encode())
    assert (tmp_path / "table").exists() == ("seed" in str(source))


def test_a_missing_file_reads_as_from_python(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = subprocess.run([sys.executable, "s.py"], capture_output=True, text=True, check=False)
    assert cli.main(["run", "s.py"]) == plain.returncode
    assert capsys.readouterr().err.partition(": ")[2] == plain.stderr.partition(": ")[2]


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("import numpy\nprint(numpy.random.randint(1, 7, 1000).mean())", "write one round as a function"),
        ("print(sum(k * k for k in range(1000)), [random.random() for _ in range(99)])", "100 rounds or more"),
        ("n = 0\nfor k in range(200):\n    n += random.randint(0, k)", "line 3 is none: its rounds are not alike"),
        ("score = 0\nwhile score < 100:\n    score += random.randint(1, 6)", "no loop of trials"),
    ],
)
def test_a_script_with_no_loop_of_trials_is_told_so(solve, source, advice):
    assert advice in solve(source, status=2).err


def test_line_picks_a_loop(solve):
    script = "for _ in range(100):\n    print(sum(random.randint(1, 3) for _ in range(100)) / 100)\n    break"
    assert solve(script, "--line", "3").rows[0]["exact"] == "2"
    assert "starts on line 9" in solve(script, "--line", "9", status=2).err


def test_the_table_never_replaces_the_script(solve, tmp_path):
    assert "different files" in solve(TRIALS, "--output", "script.py", status=2).err
    assert (tmp_path / "script.py").read_text().endswith(TRIALS)


def test_the_scripts_text_stays_text_in_a_table(tmp_path, capsys):
    source = (
        "import random\nfor w in ['=1+1;=2', 'a_b']:\n    print(-sum(random.randint(0, 1) for _ in range(100)) / 100)"
    )
    (tmp_path / "s.py").write_text(source)
    for form in ("csv", "latex"):
        assert cli.main(["run", "--format", form, "-o", str(tmp_path / form), str(tmp_path / "s.py")]) == 0
    rows = list(csv.reader(io.StringIO((tmp_path / "csv").read_text())))
    assert rows[1][1:3] == ["w==1+1;'=2", "-0.500000"] and r"w=a\_b" in (tmp_path / "latex").read_text()


def test_too_many_loops_are_refused_and_the_first_are_solved(solve):
    script = "for k in (2, 4, 6):\n    print(sum(random.randint(0, k) for _ in range(100)) / 100)"
    run = solve(script, "--limit", "loops=2")
    assert [row["exact"] for row in run.rows[:2]] == ["1", "2"] and "(k=6)" in run.err and "--limit loops" in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
def test_ctrl_c_still_prints_what_was_found(tmp_path):
    (tmp_path / "s.py").write_text(TRIALS.replace("200", "10**12") + "    print('playing', flush=True)\n")
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "s.py"], **options) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert out.split()[-2:] == ["0.166667", "1/6"] and (process.returncode, err) == (130, "gameprob: interrupted\n")
