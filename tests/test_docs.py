import doctest
import re
from pathlib import Path

import pytest

from rulermark import Reason
from rulermark_geometry import lattice, quad, valleys

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("module", [lattice, quad, valleys])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(module)
    assert tried > failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_measure(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    (code,) = re.findall(r"```python\n(.*?)```", Path(page).read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert "Measurement(value=" in capsys.readouterr().out


def test_every_reason_is_documented():
    page = (ROOT / "docs" / "rulers.md").read_text("utf-8")
    assert all(f"`{reason}`" in page and reason.advice for reason in Reason)
