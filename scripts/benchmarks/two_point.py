"""Two-point LOD tables against FASTLINK, which takes one marker at a time. Writing its files is not timed."""

import json
import math
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Row, generate, require_close, script
from multipoint import READ, workloads

TABLE = f"{READ} print(to_json(two_point(study, disease, #{{ theta: [0, 0.1, 0.2, 0.3, 0.4, 0.5] }}).table.lod))"


def loop_breakers(people: list[list[str]]) -> list[str]:
    """People who, each cut in two between their parents and their children, leave no loop."""

    def loops(cut: list[str]) -> int:
        links = {(person[1], f"{person[2]}x{person[3]}") for person in people if person[2] != "0"}
        links |= {(parent + "'" * (parent in cut), couple) for _, couple in links for parent in couple.split("x")}
        groups: dict[str, str] = {}
        count = 0
        for a, b in sorted(links):
            while a in groups or b in groups:
                a, b = groups.get(a, a), groups.get(b, b)
            count += a == b
            groups |= {a: b} if a != b else {}
        return count

    cut: list[str] = []
    # Typed people go first, since FASTLINK sums over each breaker's genotypes.
    for person in sorted(people, key=lambda person: person[6] == "0/0"):
        if loops([*cut, person[1]]) < loops(cut):
            cut.append(person[1])
    return cut


def pedigree_file(people: list[list[str]], cut: list[str], marker: int) -> str:
    """As `makeped` writes it: each person points to their first child and their next paternal and maternal sibs."""
    twin = {person: str(len(people) + 1 + index) for index, person in enumerate(cut)}
    lines = [[row[1], twin.get(row[2], row[2]), twin.get(row[3], row[3]), *row[4:6], row[6 + marker]] for row in people]
    lines += [[twin[row[0]], "0", "0", *row[3:]] for person in cut for row in lines if row[0] == person]
    proband = {person: index + 2 for index, pair in enumerate(twin.items()) for person in pair}
    proband[next(row[0] for row in lines if row[0] not in proband)] = 1
    first = {"0": "0"}
    written = []
    for person, father, mother, sex, status, genotype in reversed(lines):
        written.append((person, father, mother, first.get(father, "0"), first.get(mother, "0"), sex, status, genotype))
        first |= {parent: person for parent in (father, mother) if parent != "0"}
    return "".join(
        f"1 {who} {father} {mother} {first.get(who, 0)} {by_father} {by_mother} {sex} {proband.get(who, 0)} {status} "
        f"{genotype.replace('/', ' ')}\n"
        for who, father, mother, by_father, by_mother, sex, status, genotype in reversed(written)
    )


def data_file(model: list[str], frequencies: list[str]) -> str:
    trait = f"1 2\n{1 - float(model[1])} {model[1]}\n1\n{model[2].replace(',', ' ')}"
    return f"2 0 0 5\n0 0 0 0\n1 2\n{trait}\n3 {len(frequencies)}\n{' '.join(frequencies)}\n0 0\n0.0\n1 0.1 0.45\n"


def fastlink(folder: Path) -> tuple[float, list[float]]:
    people = [line.split() for line in (folder / "input.ped").read_text().splitlines()]
    markers = [line.split()[1:] for line in (folder / "input.freq").read_text().splitlines() if line.startswith("F")]
    model, cut, seconds, lods = (folder / "input.model").read_text().split(), loop_breakers(people), 0.0, []
    for marker, frequencies in enumerate(markers):
        (folder / "pedfile.dat").write_text(pedigree_file(people, cut, marker))
        (folder / "datafile.dat").write_text(data_file(model, frequencies))
        start = time.perf_counter()
        for program in ("unknown", "mlink"):
            subprocess.run(program, cwd=folder, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        seconds += time.perf_counter() - start
        # The first is at a theta of 0.5.
        totals = [float(total) for total in re.findall(r"TOTALS\s+(\S+)", (folder / "outfile.dat").read_text())]
        lods += [(total - totals[0]) / math.log(10) for total in totals[1:] + totals[:1]]
    return seconds, lods


def rows() -> Iterator[Row]:
    for workload in workloads("FASTLINK"):
        with tempfile.TemporaryDirectory() as directory:
            generate(workload["generator"], Path(directory))
            seconds, lods = fastlink(Path(directory))
            ours = sorted(script(TABLE, Path(directory)) for _ in range(5))[2]
        require_close(workload["name"], [float(lod) for lod in json.loads(ours.output)], lods, 1e-5)
        yield Row(f"`{workload['name']}`", ours.seconds, "FASTLINK", seconds, 20)
