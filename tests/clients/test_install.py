"""Installing outside the checkout, and `doctor`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest
from support import CACHE, PROJECT, run

LESSON = "04-pedigrees.ipynb"


def runs_a_lesson(executable, python, folder, **options):
    """This lesson needs the built-in data and font."""
    run(executable, "examples", folder, **options)
    run(python, "-c", "from nbclient.cli import main; main()", "--inplace", LESSON, cwd=folder, **options)
    outputs = [output for cell in nbformat.read(folder / LESSON, 4).cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_pip_install_is_all_that_jupyter_needs(no_kernels, tmp_path):
    run(
        "maturin",
        "build",
        "--profile=dev",
        "--strip=false",
        "--compression-method=stored",
        "--out",
        tmp_path,
        cwd=PROJECT,
    )
    venv = tmp_path / "a venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    python = venv / "bin/python"
    # It borrows Jupyter from the tests' environment.
    (next(venv.glob("lib/*/site-packages")) / "jupyter.pth").write_text(sysconfig.get_path("purelib"))
    run(python, "-m", "pip", "install", "--no-index", next(tmp_path.glob("*.whl")))
    runs_a_lesson(venv / "bin/punnett", python, tmp_path / "lessons", env=os.environ | {"PATH": ""})

    run(venv / "bin/punnett", "install")
    own, carried = (
        json.loads((data / "kernels/punnett/kernel.json").read_text()) for data in (no_kernels, venv / "share/jupyter")
    )
    assert own | {"argv": None} == carried | {"argv": None}


@pytest.mark.extended
def test_cargo_installs_from_a_git_url_and_from_a_path(no_kernels, tmp_path, monkeypatch):
    source = tmp_path / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=PROJECT).splitlines():
        if (PROJECT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, source / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in [["init"], ["add", "."], ["commit", "--message=Everything"]]:
        run(*git, *step, cwd=source)

    # Each copy of the source has a new path, so its build would only fill the cache.
    monkeypatch.setenv("CARGO_INCREMENTAL", "0")
    cache = ["--profile=unoptimised", "--target-dir", CACHE / "installs"]
    for name, origin in [("git", ["--git", source.as_uri()]), ("path", ["--path", source])]:
        run("cargo", "install", "--locked", *cache, "--root", tmp_path / name, *origin, cwd=tmp_path)
    run("cargo", "clean", *cache, "--package=punnett", "--package=punnett-kernel", cwd=source)
    shutil.rmtree(source)
    for name in ["git", "path"]:
        run(tmp_path / name / "bin/punnett", "install")
        runs_a_lesson(tmp_path / name / "bin/punnett", sys.executable, tmp_path / name / "lessons")


def complaint(punnett, **options):
    done = subprocess.run([punnett, "doctor"], capture_output=True, text=True, **options)
    assert done.returncode == 1, done.stdout
    return done.stderr


def stand_in(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_doctor_explains_each_fault(punnett, no_kernels, tmp_path):
    assert "no `jupyter` on the PATH" in complaint(punnett, env={"PATH": str(tmp_path / "nothing")})
    (tmp_path / "bin").mkdir()
    stand_in(tmp_path / "bin/jupyter", "echo No module named jupyter_core >&2; exit 1")
    assert "No module named jupyter_core" in complaint(punnett, env={"PATH": str(tmp_path / "bin")})
    assert "run `punnett install`" in complaint(punnett)

    run(punnett, "install")
    assert "runs a cell" in run(punnett, "doctor")
    assert "cannot write" in complaint(punnett, env=os.environ | {"JUPYTER_RUNTIME_DIR": f"{punnett}/runtime"})

    spec = no_kernels / "kernels/punnett/kernel.json"
    good = spec.read_text()
    version = run(punnett, "--version").strip()
    for text, cause in [
        (good[:-9], "damaged"),
        (good.replace(punnett, str(tmp_path / "moved")), "moved, which does not run"),
        (good.replace(punnett, stand_in(tmp_path / "old", "echo punnett 0.0.1")), "starts punnett 0.0.1"),
        (good.replace(punnett, stand_in(tmp_path / "dies", f"echo {version}")), "could not run a cell"),
    ]:
        spec.write_text(text)
        assert cause in complaint(punnett)

    spec.write_text("{}")
    run(punnett, "install", "--prefix", tmp_path / "second")
    folders = os.pathsep.join(map(str, [no_kernels, tmp_path / "second/share/jupyter"]))
    assert "it hides" in complaint(punnett, env=os.environ | {"JUPYTER_PATH": folders})


def test_bash_completes_commands(punnett):
    script = (
        'eval "$("$0" completions bash)"; COMP_WORDS=(punnett homework gr); COMP_CWORD=2; _punnett punnett gr homework'
    )
    assert run("bash", "-c", script + '; echo "${COMPREPLY[@]}"', Path(punnett)) == "grade gradescope\n"
