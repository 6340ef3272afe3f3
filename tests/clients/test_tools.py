"""The tools around a notebook."""

import os
import shutil
from pathlib import Path

import pytest
from support import PROJECT, program, run

LESSON = "05-counting-recombinants"
PICTURE = 'src="data:image/png;base64,'


@pytest.fixture
def plots(punnett, tmp_path):
    """Copies out the lessons, and counts the plots of one."""
    run(punnett, "examples", tmp_path)
    run(punnett, "run", f"{LESSON}.rhai", "--figures", "figures", cwd=tmp_path)
    return len(list(tmp_path.glob("figures/*.png")))


def test_nbconvert_renders_a_lesson(plots, tmp_path):
    run("jupyter", "nbconvert", "--execute", "--to=html", f"{LESSON}.ipynb", cwd=tmp_path)
    page = (tmp_path / f"{LESSON}.html").read_text()
    assert page.count(PICTURE) >= plots > 0 and "1.4294" in page


@pytest.mark.extended
def test_quarto_renders_a_lesson_and_its_own_format(plots, tmp_path):
    shutil.copy(PROJECT / "scripts/notebooks/report.qmd", tmp_path)
    run("jupyter", "execute", "--inplace", f"{LESSON}.ipynb", cwd=tmp_path)
    for name, least in [(f"{LESSON}.ipynb", plots), ("report.qmd", 1)]:
        run(program("quarto"), "render", name, "--no-execute-daemon", "--to=html", cwd=tmp_path)
        page = (tmp_path / name).with_suffix(".html").read_text()
        pictures = list(tmp_path.glob(f"{Path(name).stem}_files/figure-html/*.png"))
        assert len(pictures) + page.count(PICTURE) >= least and "1.4294" in page
        assert pictures and all(picture.name in page for picture in pictures)
    assert "The LOD curve" in page and "echo: false" not in page


def test_a_workflow_gives_what_a_single_run_gives(punnett, tmp_path, monkeypatch):
    folder = shutil.copytree(PROJECT / "scripts/workflow", tmp_path / "a workflow")
    monkeypatch.setenv("PATH", str(Path(punnett).parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run("snakemake", "--cores=2", "--config", "batch=300", cwd=folder)
    run(punnett, "run", "power.rhai", cwd=folder)
    run(punnett, "run", "scan.rhai", "--set", "cohort=results/cohort", cwd=folder)
    for name, jobs, rows in [("power", 4, 1000), ("scan", 22, 2200)]:
        single = (folder / f"{name}.csv").read_text()
        assert (folder / f"results/{name}.csv").read_text() == single
        assert (len(list(folder.glob(f"results/{name}/*.csv"))), single.count("\n")) == (jobs, rows + 1)
