"""A segregation fit against a hand-vectorised one in R, and the cost of one pedigree as it grows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import HERE, Row, baselines, generate, punnett, require_close, run, script

ONE_PEDIGREE = """let model = segregation(read_pedigrees("input.ped"), #{
    inheritance: "dominant", trait: "disease", ascertainment: #{ at_least: 2 } });
for i in 1..=20 { score(model, #{ q: i / 100, f: 0.8, c: 0.02 }); }"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        generate("segregation_oracle.py --rule complete --no-fit --families 5000 .", folder)
        commands: list[list[str | Path]] = [
            [punnett(), "run", HERE / "segregation_fit.rhai"],
            ["Rscript", baselines() / "segregation.R", "families.csv"],
        ]
        ours, theirs = zip(*([run(command, folder) for command in commands] for _ in range(9)), strict=True)
        printed = [[[float(word) for word in each.output.split()] for each in runs] for runs in (ours, theirs)]
        require_close("segregation", printed[0][0][1:5], printed[1][0][1:5], 1e-4)
        fits = [median(numbers[0] for numbers in runs) for runs in printed]
        yield Row("Fit to 5,000 families", fits[0], "R", fits[1], 10)
        yield Row("The same, with start-up and reading", sorted(ours)[4].seconds, "R", sorted(theirs)[4].seconds, 2)

        costs = []
        for size in (500, 5000):
            generate(f"simulate_linkage.py --shape large --size {size} --markers 1 --out input", folder)
            costs.append(sorted(script(ONE_PEDIGREE, folder) for _ in range(5))[2])
        yield Row("One pedigree of 5,000", costs[1].seconds, "10 times one of 500", 10 * costs[0].seconds, None)
        yield Row("The same, memory", costs[1].megabytes, "10 times one of 500", 10 * costs[0].megabytes, None, "MB")
