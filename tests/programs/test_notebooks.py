"""The source of a function is found wherever people type it."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
CELLS = [
    "import random\nfrom gameprob import expectation",
    "class Die:\n    def roll(self):\n        return random.randint(1, 6)",
    "%time pass\ndef rolls():\n    die, n = Die(), 1\n    while die.roll() < 2:\n        n += 1\n    return n",
    "%time pass\ndef rolls():\n    die, n = Die(), 1\n    while die.roll() < 6:\n        n += 1\n    return n",
    "print('mean', expectation(lambda: rolls() + rolls(), lambda n: n / 5))",
]


def test_a_script(tmp_path):
    (script := tmp_path / "game.py").write_text("\n".join(CELLS).replace("%time ", ""))
    assert subprocess.run([sys.executable, script], capture_output=True, text=True).stdout == "mean 12/5\n"


def test_ipython(tmp_path, monkeypatch):
    pytest.importorskip("IPython")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    session = f"import IPython\nshell = IPython.InteractiveShell()\nfor cell in {CELLS}: shell.run_cell(cell, True)"
    assert "mean 12/5" in subprocess.run([sys.executable, "-c", session], capture_output=True, text=True).stdout


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Jupyter's own
def test_a_notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    nbclient.execute(notebook, cwd=str(tmp_path))
    assert "".join(output.text for output in notebook.cells[-1].outputs) == "mean 12/5\n"
