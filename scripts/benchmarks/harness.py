"""What the benchmarks share: the executable, timing, and the table of results."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ONE_THREAD = {"PUNNETT_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Row:
    name: str
    ours: float
    peer: str
    theirs: float
    target: float
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        verdict = "" if ratio >= self.target else " (missed)"
        ours, theirs = f"{self.ours:.3g} {self.unit}", f"{self.theirs:.3g} {self.unit}"
        return f"| {self.name} | {ours} | {self.peer} | {theirs} | {ratio:.1f} | {self.target:g}{verdict} |"


@cache
def punnett() -> str:
    build = ["cargo", "build", "--locked", "--release", "--message-format=json"]
    output = subprocess.run(build, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout
    return str(next(filter(None, (json.loads(line).get("executable") for line in output.splitlines()))))


def baselines() -> Path:
    """The folder of the peers' workloads."""
    return Path(os.environ.get("PUNNETT_BASELINES", HERE.parents[2] / "shared/reference/baselines"))


def run(command: Sequence[str | Path], folder: Path | None = None) -> tuple[float, str]:
    """A process's wall time on one thread, and its output."""
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD
    )
    return time.perf_counter() - start, done.stdout


def side_by_side(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> tuple[float, float]:
    """The medians of runs that take turns."""
    times = [(ours(), theirs()) for _ in range(rounds)]
    return median(pair[0] for pair in times), median(pair[1] for pair in times)
