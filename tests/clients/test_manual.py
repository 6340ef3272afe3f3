"""The manual's shell commands. Its Rhai is run by the Rust tests."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import PROJECT, run


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


PAGES = [page for page in sorted(PROJECT.glob("docs/*.md")) if blocks(page, "sh")]


@pytest.mark.extended
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, punnett, tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "scripts", tmp_path / "scripts")
    if page.name == "homework.md":
        (tmp_path / "linkage.rhai").write_text(blocks(page, "rhai")[0])
        (tmp_path / "class.csv").write_text("id\ns1\n")
        (tmp_path / "handed-in").mkdir()
        (tmp_path / "handed-in/s1.rhai").write_text('answer("theta", r / 40);')
    monkeypatch.setenv("PATH", str(Path(punnett).parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CI", "true")  # Quarto then leaves no kernel running.
    for block in blocks(page, "sh"):
        run("bash", "-e", "-c", block, cwd=tmp_path)
