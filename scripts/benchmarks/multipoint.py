"""Every workload of linkage-timings.json that MERLIN finishes, on fresh data. `merlin` must be on the PATH."""

import csv
import json
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from math import inf
from pathlib import Path
from statistics import geometric_mean

from harness import Row, baselines, generate, require_close, run, script, take_turns

READ = 'let study = read_merlin("input"); let disease = read_disease_model("input.model");'
# MERLIN's LOD is not exact where it is far below zero.
LOWEST_LOD = -10.0


def workloads(peer: str) -> list[dict[str, str]]:
    listed = json.loads((baselines() / "linkage-timings.json").read_text())["workloads"]
    return [workload for workload in listed if workload["peer"].startswith(peer) and workload["finished"]]


def translate(command: str) -> str:
    """The script that does the work of a MERLIN command."""
    grid = re.search(r"--grid (\d+)", command)
    options = f"grid: {grid[1]}" if grid else ""
    if "--likelihood" in command:
        result = "[sum(multipoint_loglik(study).loglik)]"
    elif "--singlepoint" in command:
        result = "two_point(study, disease, #{ theta: 0 }).table.lod"
    elif "--pairs --exp" in command:
        result = 'npl(study, #{ score: ["all", "pairs"], model: ["linear", "exponential"] }).table.lod'
    elif "--npl" in command:
        result = f"npl(study, #{{ {options} }}).table.lod"
    else:
        result = f"multipoint(study, disease, #{{ {options} }}).table.lod"
    return f"{READ} print(to_json({result}))"


def answers(command: str, folder: Path, output: str) -> list[float]:
    """MERLIN's LODs, in the order of ours."""
    if "--likelihood" in command:
        return [float(re.findall(r"lnLikelihood for .* = (\S+)", output)[-1])]
    with next(folder.glob("merlin-*parametric.tbl")).open() as file:
        table = [row for row in csv.DictReader(file, delimiter="\t") if row["LABEL"] not in ("min", "max")]
    analyses = dict.fromkeys(row.get("ANALYSIS") for row in table)
    columns = ["LOD", "ExLOD"] if "--exp" in command else ["LOD"]
    parts = [(analysis, column) for analysis in analyses for column in columns]
    return [float(row[column]) for analysis, column in parts for row in table if row.get("ANALYSIS") == analysis]


def comparable(ours: list[float], theirs: list[float]) -> list[list[float]]:
    """The LODs at the positions where MERLIN's are exact.

    On a marker that rules a family out, the LOD is minus infinity. MERLIN's grid misses the marker by a rounding
    error and gives that family about -16, which the other families can offset.
    """
    possible = [pair for pair in zip(ours, theirs, strict=True) if pair[0] > -inf]
    return [[max(pair[side], LOWEST_LOD) for pair in possible] for side in (0, 1)]


def rows() -> Iterator[Row]:
    times, speedups = [], []
    for workload in workloads("MERLIN"):
        name, command, generator = workload["name"], workload["command"], workload["generator"]
        with tempfile.TemporaryDirectory() as directory:
            folder = Path(directory)
            generate(generator, folder)
            own = partial(script, translate(command), folder)
            ours, theirs = take_turns(own, partial(run, command.split(), folder))
            lods = [[float(lod) for lod in json.loads(ours.output)], answers(command, folder, theirs.output)]
            if "--likelihood" not in command:
                lods = comparable(lods[0], lods[1])
            # With --one, MERLIN allows one recombination in each gap, which is an approximation.
            require_close(name, lods[0], lods[1], 0.05 if "--one" in command else 2e-3)
            if re.search(r"--families (?!1 )", generator) and name.startswith(("snp", "str", "npl")):
                alone, shared = take_turns(own, partial(own, threads=2))
                speedups.append((shared.seconds, alone.seconds))
        yield Row(f"`{name}`", ours.seconds, "MERLIN", theirs.seconds, 1)
        if re.search(r"(1[6-9]|2\d)bit", name):
            yield Row(f"`{name}`, memory", ours.megabytes, "MERLIN", theirs.megabytes, 1, "MB")
        if name.startswith(("snp", "str", "npl")):
            times.append((ours.seconds, theirs.seconds))
    means = [geometric_mean(column) for pairs in (times, speedups) for column in zip(*pairs, strict=True)]
    yield Row("Geometric mean of `snp`, `str` and `npl`", means[0], "MERLIN", means[1], 5)
    yield Row("Two threads on several families, geometric mean", means[2], "one thread", means[3], 1.7)

    with tempfile.TemporaryDirectory() as directory:
        shape = "--shape three-generation --bits 24 --markers 50 --spacing 2 --missing-rate 0.02 --min-affected 4"
        generate(f"simulate_linkage.py {shape} --untyped-founders --out input", Path(directory))
        large = script(translate("--grid 10"), Path(directory))
    yield Row(f"24 bits, 50 SNPs, untyped founders ({large.seconds:.0f} s)", large.megabytes, "limit", 4096, 1, "MB")
