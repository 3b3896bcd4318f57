import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rulermark import Reason
from rulermark_geometry import lattice, quad, valleys

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("module", [lattice, quad, valleys])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(module)
    assert tried > failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/embedding.md"])
def test_python_examples_measure(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    (code,) = re.findall(r"```python\n(.*?)```", Path(page).read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert "Measurement(value=" in capsys.readouterr().out


def test_the_batch_example_measures(tmp_path):
    page = (ROOT / "docs" / "archives.md").read_text("utf-8")
    (script := tmp_path / "example.py").write_text(page.split("```python\n")[1].split("```")[0])
    said = subprocess.check_output([sys.executable, script], cwd=ROOT, text=True)
    assert said.split()[:3] == ["examples/tape.jpg", "ok", "{'value':"]


def test_every_reason_is_documented():
    page = (ROOT / "docs" / "rulers.md").read_text("utf-8")
    assert all(f"`{reason}`" in page and reason.advice for reason in Reason)
