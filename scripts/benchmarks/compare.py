"""Times Punnett beside its peers, and prints a Markdown table. Usage: compare.py [GROUP...]"""

import sys

import interactive
import workloads

GROUPS = {"interactive": interactive.rows, "workloads": workloads.rows}

if __name__ == "__main__":
    print("| Measure | Punnett | Peer | Peer's | Ratio | Target |\n|---|---|---|---|---|---|")
    for group in sys.argv[1:] or GROUPS:
        for row in GROUPS[group]():
            print(row, flush=True)
