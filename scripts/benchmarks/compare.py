"""Times Punnett beside its peers, and prints a Markdown table. Usage: compare.py [GROUP...]"""

import sys

import grading
import hand_written
import interactive
import multipoint
import population
import segregation
import two_point
import workloads

MODULES = (interactive, workloads, hand_written, segregation, two_point, multipoint, population, grading)
GROUPS = {module.__name__: module.rows for module in MODULES}

if __name__ == "__main__":
    print("| Measure | Punnett | Peer | Peer's | Ratio | Target |\n|---|---|---|---|---|---|")
    for group in sys.argv[1:] or GROUPS:
        for row in GROUPS[group]():
            print(row, flush=True)
