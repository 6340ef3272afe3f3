"""A class against nbgrader, which must be on the PATH. One submission in four has the wrong base for its logarithm."""

import csv
import json
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, Row, punnett, require_close, run

QUESTIONS = {
    "theta": ("theta = r / n", "assert math.isclose(theta, 0.3)"),
    "lod": ("lod = math.log10(theta**r * (1 - theta)**(n - r) / 0.5**n)", "assert abs(lod - 1.4294) < 1e-4"),
    "em_step": (
        "def em_step(p, recessive): return (1 - recessive) * p / (1 + p) + recessive",
        "for _ in range(20):\n p, x = random.random(), random.random()\n"
        " assert math.isclose(em_step(p, x), (1 - x) * p / (1 + p) + x)",
    ),
    "q": ("q = 0.5\nfor step in range(200): q = em_step(q, 0.16)", "assert math.isclose(q, 0.4)"),
}


def notebook() -> str:
    def cell(name: str, source: str, solution: bool, grade: bool) -> dict[str, object]:
        flags = {"grade": grade, "solution": solution, "locked": not solution, "task": False}
        metadata = {"nbgrader": {**flags, "grade_id": name, "schema_version": 3, **({"points": 1} if grade else {})}}
        empty: dict[str, object] = {"outputs": [], "execution_count": None}
        return {"cell_type": "code", "id": name, "metadata": metadata, "source": source, **empty}

    cells = [cell("data", "import math, random\nr, n = 12, 40", False, False)]
    for name, (solution, test) in QUESTIONS.items():
        cells += [cell(name, solution, True, False), cell(f"{name}-test", test, False, True)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})


def hand_in(text: str, path: Path, student: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.replace("log10", "log") if student % 4 == 0 else text)


def ours(folder: Path, students: int) -> float:
    for student in range(students):
        hand_in((folder / "solution.ipynb").read_text(), folder / f"in/s{student}.ipynb", student)
    seconds = run([punnett(), "homework", "grade", HERE / "grading.rhai", "in", "--out", "out"], folder).seconds
    with (folder / "out/grades.csv").open() as file:
        require_close("grades", [sum(float(row["score"]) for row in csv.DictReader(file))], [3.75 * students], 0)
    return seconds


def nbgrader(folder: Path, students: int) -> float:
    hand_in(notebook(), folder / "source/hw/hw.ipynb", 1)
    run(["nbgrader", "generate_assignment", "hw"], folder)
    for student in range(students):
        hand_in(notebook(), folder / f"submitted/s{student}/hw/hw.ipynb", student)
    seconds = run(["nbgrader", "autograde", "hw"], folder).seconds
    total = sqlite3.connect(folder / "gradebook.db").execute("select sum(auto_score) from grade").fetchone()
    require_close("nbgrader's grades", total, [3.75 * students], 0)
    return seconds


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        run([punnett(), "homework", "build", HERE / "grading.rhai", "--out", "built"], folder)
        run([punnett(), "convert", "built/solution/grading.rhai", "solution.ipynb"], folder)
        small = ours(folder, 200)
        yield Row("Grading 2,000 notebooks", ours(folder, 2000), "10 times 200", 10 * small, None)
        yield Row("Grading 200 notebooks", small, "nbgrader", nbgrader(folder, 200), 10)
