"""The programs in loops/ against R and CPython. Our time includes start-up, and theirs does not."""

import sys
from collections.abc import Iterator
from statistics import geometric_mean, median

from harness import HERE, Row, punnett, require_close, run

FOLDER = HERE / "loops"
PEERS = {"R": ["Rscript", str(FOLDER / "peer.R")], "CPython": [sys.executable, str(FOLDER / "peer.py")]}
RANDOM = ("coalescent", "gibbs", "mating", "metropolis", "permutation")
SETS = {
    "held out": ("coalescent", "gibbs", "marker_tests", "mating", "newton", "viterbi"),
    "tuned to": ("haplotype_em", "hmm_forward", "kinship", "metropolis", "permutation", "trace"),
}


def rows() -> Iterator[Row]:
    for title, names in SETS.items():
        yield from rows_of(title, names)


def rows_of(title: str, names: tuple[str, ...]) -> Iterator[Row]:
    found = []
    for path in (FOLDER / f"{name}.rhai" for name in names):
        for peer, command in PEERS.items():
            turns = [(run([punnett(), "run", path]), run([*command, path.stem]).output.split()) for _ in range(3)]
            answers = [float(turns[0][0].output.strip("[]\n"))], [float(turns[0][1][1])]
            require_close(path.stem, *answers, 0.025 if path.stem in RANDOM else 1e-9)
            ours, theirs = median(turn[0].seconds for turn in turns), median(float(turn[1][0]) for turn in turns)
            found.append(Row(f"`{path.stem}`", ours, peer, theirs, 1))
    yield from found
    in_r = [row for row in found if row.peer == "R"]
    means = geometric_mean(row.ours for row in in_r), geometric_mean(row.theirs for row in in_r)
    yield Row(f"Geometric mean, {title}", means[0], "R", means[1], 2)
