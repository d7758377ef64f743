"""Runs a script as Python would, under an observer."""

import ast
import builtins
import os
import sys
import warnings
from collections.abc import Sequence
from copy import deepcopy
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

from gameprob.programs.rewriting.source import TREES
from gameprob.replay.reach import package_of
from gameprob.scripts.findings import Findings
from gameprob.scripts.instrumenting import OBSERVER, Instrumenter
from gameprob.scripts.marks import Marks
from gameprob.scripts.observer import Observer
from gameprob.scripts.session import Session

__all__ = ["INTERRUPTED", "Run", "run_script"]

FAILED, NO_FILE, INTERRUPTED = 1, 2, 130


class Run(NamedTuple):
    status: int
    findings: Findings


def _without_ours(error: BaseException | None, seen: set[int]) -> None:
    """Take our own frames out of its traceback."""
    if error is None or id(error) in seen:
        return
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    error.__traceback__ = None
    for entry in reversed(entries):
        module = str(entry.tb_frame.f_globals.get("__name__"))
        if not module.startswith(f"{package_of(__name__)}.scripts.") and entry.tb_frame.f_code.co_name != OBSERVER:
            error.__traceback__ = TracebackType(error.__traceback__, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    for other in (error.__cause__, error.__context__):
        _without_ours(other, seen | {id(error)})


def _status_of(error: BaseException) -> int:
    """Report it as Python does."""
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if not isinstance(error, SystemExit):
        _without_ours(error, set())
        sys.excepthook(type(error), error, error.__traceback__)
        return FAILED
    if error.code is None or isinstance(error.code, int):
        return error.code or 0
    print(error.code, file=sys.stderr)
    return FAILED


def _as_main(path: str, arguments: list[str], observer: Observer) -> dict[str, Any]:
    """It stays so, for the script's threads and for what it does at exit."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(module).update(__file__=path, __cached__=None, __loader__=loader, __annotations__={}, __builtins__=builtins)
    sys.argv, sys.path = arguments, [os.path.dirname(os.path.realpath(path)), *sys.path[1:]]
    setattr(builtins, OBSERVER, observer)
    return vars(module)


def run_script(name: str, arguments: Sequence[str], *, line: int | None = None, digits: int | None = None) -> Run:
    """With `line`, only the loop that starts there is solved. With `digits`, so many will do for a long value."""
    path = os.path.abspath(name)
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        print(f"gameprob: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        return Run(NO_FILE, Findings())
    try:
        written = compile(source, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        return Run(_status_of(error), Findings())
    with warnings.catch_warnings(action="ignore"):
        TREES[path] = tree = ast.parse(source)
        instrumented = Instrumenter(deepcopy(tree))
        code = compile(instrumented.tree, path, "exec", dont_inherit=True)
    session = Session(tree, (written, code), digits, marks := Marks(), line)
    namespace = _as_main(path, [name, *arguments], Observer(instrumented, session, marks))
    streams = sys.stdout, sys.stderr
    try:
        exec(code, namespace)
    except BaseException as error:
        return Run(_status_of(error), session.findings)
    finally:
        sys.stdout, sys.stderr = streams
    return Run(0, session.findings)
