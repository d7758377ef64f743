import csv
import errno
import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from sympy import Rational

import gameprob
from gameprob import __main__, cli

COMMAND = [sys.executable, "-m", "gameprob"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.csv").write_text(",go,=win,50%\ngo,1/2,1/3,1/6\n=win,,1,\n50%,,,1\n")

    def run(line, status=0):
        assert cli.main(line.split()) == status
        out, err = capsys.readouterr()
        assert not (out if status else err) or "--format" in line
        return err if status else out

    return run


def test_the_three_games(run):
    assert run("cherryo --players 4").splitlines()[2].split() == ["win", "chance", "0", "0.276928"]
    assert "0.648655" in run("spinning --players 3") and "6311/20480" in run("spinning --segments 20 --exact")
    assert run("rabbits 10 10 10 --exact").split()[-2:] == ["13.7031", "29551687577/2156564410"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cherryo --players 50 --digits 28", "0.04391739011127980308170779153"),
        ("cherryo --players 1 --spinner one-takes-one --exact", "1179248/80915"),
        ("cherryo --players 1 --spinner=-1:2,1:1,2:1,3:1,4:1,spill:1 --exact", "525338478/39071135"),
        ("cherryo --target 2 --spinner 1:1,0:1 --start 1,1 --exact", "2/3"),
        ("cherryo --players 3 --target 1 --spinner 1:1,0:1 --digits 1", "0.6"),
        ("rabbits 2 2 2 --feedback yes/no --exact", "271/90"),
        ("rabbits 5 5 5 5 5 --play worst --exact", "2048941091/892371480"),
        ("rabbits 1 1 1 --distribution --exact", "1/6"),
        ("chain m.csv --exact", "2/3"),
        ("chain m.csv --format latex", r"50\%"),
    ],
)
def test_the_options(run, line, expected):
    assert expected in run(line).split()


def test_json_carries_whole_values_the_version_and_the_inputs(run):
    document = json.loads(run("cherryo --players 5 --format json --simulate 1e3 --seed 4"))
    assert document["version"] == gameprob.__version__ and document["inputs"]["players"] == 5
    assert document["results"][0]["exact"] == str(gameprob.cherryo.win_probs(5)[0])
    assert document["simulation"] == {"games": 1000, "seed": 4, "cut_short": 0, "consistent": True}
    assert json.loads(run("cherryo --players 50 --format json"))["results"][0]["exact"] is None


def test_csv_holds_only_data_and_no_formula(run):
    rows = list(csv.DictReader(run("chain m.csv --format csv --exact --simulate 100 --seed 1").splitlines()))
    assert [(row["state"], Rational(row["exact"])) for row in rows[:2]] == [
        ("50%", Rational(1, 3)),
        ("'=win", Rational(2, 3)),
    ]


@pytest.mark.parametrize("game", ["cherryo", "spinning", "spinning --segments 5", "rabbits 3 3", "chain m.csv"])
def test_simulation_and_plot(run, tmp_path, game):
    line = f"{game} --simulate 5,000 --seed 1 --plot p.png"
    assert ": consistent" in run(line) and (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_chain_that_never_ends_gets_its_long_run(run, tmp_path):
    (tmp_path / "weather.csv").write_text("sun;rain\n0,9;0,1\n0,5;0,5\n")
    assert "5/6" in run("chain weather.csv --exact --plot p.svg --simulate 10").split()


@pytest.mark.parametrize(
    ("text", "flags", "shown", "said"),
    [
        ("from,A,B,D\nA,0.9,0.08,0.02\nB,0.1,0.8,0.1", "", "70/3", "note: 'D' is taken as final, having no row."),
        ("from,shop,till\ndoor,1,0\nshop,0.75,0.25\ntill,0,1", "", "5", "note: 'door' is never entered"),
        ("a,b,end\n0,2,2\n1,0,3\n0,0,0", "--normalize", "12/7", "note: 'end' is taken as final, having only zeros."),
        (",0.0,1.0\n0.0,1,0\n1.0,0.25,0.75", "", "4", "note: play starts in '1.0', since the first row is final."),
        (",0.0,1.0\n0.0,1,0\n1.0,0.25,0.75", "--start 1", "4", None),
        ("łąka:dom\n0,5:0,5\n0:1", "--encoding cp1250 --delimiter :", "łąka", None),
        ("go\tend\n0.5\t0.5\n0\t1", "--delimiter tab", "2", None),
        ("départ,fin\n0.5,0.5\n0,1", "", "départ", None),
        ("1,0\n0,1", f"--start 0 --format json --simulate 1 --seed {2**53}", '"1",', "past 2^53"),
    ],
)
def test_what_a_reading_assumed_takes_one_line(tmp_path, capsys, text, flags, shown, said):
    (path := tmp_path / "m.csv").write_text(text, encoding="cp1250")
    assert cli.main(["chain", str(path), "--exact", *flags.split()]) == 0
    out, err = capsys.readouterr()
    assert shown in out.split() and (said in err and err.count("\n") == 1 if said else not err)


def test_advice_names_flags_and_leaves_labels_alone(run, tmp_path):
    (tmp_path / "m.csv").write_text(",normalize=True,b\nnormalize=True,1,2\nb,0,1\n")
    assert re.search(r"row 2 \('normalize=True'\) sums to 3, .* use --normalize", run("chain m.csv", status=2))


def test_windows_gets_no_more_workers_than_it_allows(run, monkeypatch):
    sizes = []
    monkeypatch.setattr(cli, "sys", SimpleNamespace(platform="win32", stdout=sys.stdout, stderr=sys.stderr))
    monkeypatch.setattr(cli, "ProcessPoolExecutor", lambda size, **_: sizes.append(size) or ThreadPoolExecutor(1))
    assert "0.5187" in run("cherryo --jobs 64 --digits 4") and sizes == [61]


def test_a_closed_pipe_on_windows_ends_quietly(monkeypatch, tmp_path):
    def write_to_closed_pipe(arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(cli, "main", write_to_closed_pipe)
    with (tmp_path / "out").open("w") as out:
        monkeypatch.setattr(__main__, "sys", SimpleNamespace(platform="win32", argv=[], stdout=out))
        assert __main__.main() == 141


@pytest.mark.slow
def test_workers_change_nothing(run):
    line = "cherryo --players 4 --exact --simulate 600000 --seed 1"
    assert run(f"{line} --jobs 2") == run(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "required"),
        ("cherryo --players 0", "1 or more"),
        ("cherryo --players 2.5", "whole number"),
        ("cherryo --players 50 --exact", "Leave out --exact"),
        ("cherryo --target 1e12", "--limit target=N"),
        ("cherryo --players 3 --exact --limit race_digits=100", "limit is 100"),
        ("cherryo --limit size=1", "no limit called"),
        ("cherryo --spinner 1:-1,2:3", "0 or more"),
        ("cherryo --spinner 1:1,1:2", "twice"),
        ("cherryo --spinner dog:1", "no move"),
        ("cherryo --spinner spill:1", "never win"),
        ("cherryo --seed 1", "--simulate"),
        ("cherryo --jobs 0", "--jobs"),
        ("cherryo --digits 0", "digits"),
        ("cherryo --plot p.doc", ".png"),
        ("cherryo --output nowhere/x", "folder"),
        ("rabbits 3 -1", "not -1"),
        ("rabbits 2 2 --feedback none --simulate 5", "full feedback"),
        ("chain m.csv --encoding utf-99", "as 'utf-99'"),
        ("chain m.csv --delimiter ;", "--delimiter"),
        ("chain m.csv --start normalize=True", "'normalize=True' is not a state"),
        ("chain m.csv --limit states=2", "--limit states=N"),
        ("chain none.csv", "cannot read"),
        ("chain m.csv --start there", "not a state"),
        ("chain m.csv --output m.csv", "different files"),
    ],
)
def test_bad_input_gets_one_line_and_a_status(run, line, cause):
    (message,) = run(line, status=2).splitlines()
    assert message.startswith("gameprob: error: ") and cause in message


def test_a_failed_run_leaves_the_files_as_they_were(run, tmp_path, monkeypatch):
    for name in ("out.txt", "p.png"):
        (tmp_path / name).write_text("precious")
    run("cherryo --players 0 --output out.txt --plot p.png", status=2)
    write = type(tmp_path).write_bytes

    def full_disk(path, data):
        if data.startswith(b"\x89PNG"):
            raise OSError(28, "No space left on device")
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "write_bytes", full_disk)
        assert "No space" in run("cherryo --output out.txt --plot p.png", status=2)
    assert {path.read_text() for path in tmp_path.iterdir() if path.name != "m.csv"} == {"precious"}
    assert run("rabbits 2 2 -o out.txt") == "" and "2.83333" in (tmp_path / "out.txt").read_text()


def test_a_closed_pipe_leaves_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*COMMAND, "rabbits", "2", "2"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("jobs", ["1", pytest.param("2", marks=pytest.mark.slow)])
def test_ctrl_c_leaves_no_traceback(jobs):
    line = [*COMMAND, "cherryo", "--simulate", "1e10", "--jobs", jobs]

    def as_from_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(line, stderr=subprocess.PIPE, preexec_fn=as_from_a_terminal) as process:
        time.sleep(4)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b"gameprob: interrupted\n" and process.returncode == 130


@pytest.mark.parametrize(
    "label", ["a;=1+1", "a; +A1", 'a;"=1+1";b', "a|@SUM(1)", "a =1+1 b", "a\t=1+1", "a,=1", "a -2+3"]
)
def test_no_separator_splits_a_formula_off_a_label(run, tmp_path, label):
    with open(tmp_path / "m.csv", "w", newline="") as file:
        csv.writer(file, delimiter=":").writerows([["go", label], [0, 1], [0, 1]])
    lines = run("chain m.csv --delimiter : --format csv").splitlines()
    for separator in ",;\t| ":
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert not any(cell.lstrip('" ').startswith(tuple("=+-@")) for cell in cells)
