import json
import random
from textwrap import dedent
from types import SimpleNamespace

import pytest

from gameprob import cli, evaluate


@pytest.fixture
def solve(tmp_path, monkeypatch, capsys):
    """Runs the command on a file, or on some source after `import random`. `exact` has each quantity's values."""
    monkeypatch.chdir(tmp_path)

    def solve(script, *options, status=0):
        if isinstance(script, str):
            (tmp_path / "script.py").write_text("import random\n" + dedent(script).lstrip("\n"), encoding="utf-8")
        random.seed(1)
        (table := tmp_path / "table.json").unlink(missing_ok=True)
        name = "script.py" if isinstance(script, str) else str(script)
        found = cli.main(["run", "--format", "json", "--output", str(table), "--digits", "12", *options, name])
        out, err = capsys.readouterr()
        assert found == status, err
        rows = json.loads(table.read_text(encoding="utf-8"))["results"] if table.exists() else []
        exact = {}
        for row in rows:
            is_fraction = (row["exact"] or "?").lstrip("-").replace("/", "").isdigit()
            value = evaluate(row["exact"], {}) if is_fraction else row["exact"] or row["decimal"]
            exact.setdefault(row["quantity"], []).append(value)
        return SimpleNamespace(rows=rows, exact=exact, out=out, err=err)

    return solve
