"""What the benchmarks share: the executable, timing, and the table of results."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
THREAD_SETTINGS = ("PUNNETT_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass
class Row:
    name: str
    ours: float
    peer: str
    theirs: float
    target: float | None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        target = "" if self.target is None else f"{self.target:g}{'' if ratio >= self.target else ' (missed)'}"
        ours, theirs = f"{self.ours:.3g} {self.unit}", f"{self.theirs:.3g} {self.unit}"
        return f"| {self.name} | {ours} | {self.peer} | {theirs} | {ratio:.1f} | {target} |"


@cache
def punnett() -> str:
    """The executable that PUNNETT names, or else a fresh build."""
    if "PUNNETT" in os.environ:
        return os.environ["PUNNETT"]
    build = ["cargo", "build", "--locked", "--release", "--message-format=json"]
    output = subprocess.run(build, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout
    return str(next(filter(None, (json.loads(line).get("executable") for line in output.splitlines()))))


def baselines() -> Path:
    """The folder of the peers' workloads."""
    return Path(os.environ.get("PUNNETT_BASELINES", HERE.parents[2] / "shared/reference/baselines"))


@cache
def seed() -> int:
    """A fresh seed for the inputs, unless PUNNETT_SEED gives one."""
    chosen = int(os.environ.get("PUNNETT_SEED", secrets.randbelow(10**6)))
    print(f"PUNNETT_SEED={chosen}", file=sys.stderr)
    return chosen


def generate(command: str, folder: Path) -> None:
    """Runs one of the generators that lie beside the baselines, with this run's seed."""
    tool, *arguments = shlex.split(command)
    run([sys.executable, baselines().parent / "tools" / tool, *arguments, "--seed", str(seed())], folder)


class Run(NamedTuple):
    seconds: float
    output: str
    megabytes: float


def run(command: Sequence[str | Path], folder: Path | None = None, threads: int = 1) -> Run:
    """A process's wall time, output and peak memory."""
    settings = os.environ | dict.fromkeys(THREAD_SETTINGS, str(threads))
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child of this process would report Python's memory as the least of its own, so GNU time starts it.
        measured = ["time", "--format=%M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(measured, cwd=folder, capture_output=True, text=True, env=settings)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return Run(seconds, done.stdout, int(usage.read()) / 1024)


def script(code: str, folder: Path, threads: int = 1) -> Run:
    return run([punnett(), "eval", code], folder, threads)


def take_turns(ours: Callable[[], Run], theirs: Callable[[], Run]) -> tuple[Run, Run]:
    """The median run of each. A slow peer runs once, and a quick one up to nine times."""
    runs = [theirs()]
    runs += [theirs() for _ in range(2 * min(4, int(1 / runs[0].seconds)))]
    own = [ours() for _ in range(max(3, len(runs)))]
    return sorted(own)[len(own) // 2], sorted(runs)[len(runs) // 2]


def require_close(name: str, ours: Sequence[float], theirs: Sequence[float], tolerance: float) -> None:
    """Stops the benchmark if the answers differ by more than this, absolutely and relatively."""
    for row, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if a != b and not abs(a - b) <= tolerance * (1 + abs(b)):
            raise SystemExit(f"{name}: answer {row} is {a}, and the peer's is {b}")


def side_by_side(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> tuple[float, float]:
    """The medians of runs that take turns."""
    times = [(ours(), theirs()) for _ in range(rounds)]
    return median(pair[0] for pair in times), median(pair[1] for pair in times)
