"""The examples in docstrings and in the manual run."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import hashweave as hw

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text("utf-8")
]


def test_docstring_examples():
    names = ["hashweave", *(module.name for module in pkgutil.walk_packages(hw.__path__, "hashweave."))]
    results = [doctest.testmod(importlib.import_module(name)) for name in names if name != "hashweave.__main__"]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_blocks_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text("utf-8"), {}
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python")
    for block in blocks:
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's own line
        exec(compile(lines_before + block[1], str(page), "exec"), namespace)
