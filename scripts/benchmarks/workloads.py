"""The scripts in this folder against the same work in R. Our time includes start-up, and R's does not."""

from collections.abc import Iterator

from harness import HERE, Row, baselines, punnett, run, side_by_side

# Each script's workload in scripts.R, the target, and how far the two answers may differ, given their own seeds.
WORKLOADS = {
    "em_loop": ("em_loop", 2, 1e-6),
    "drift": ("drift", 2, 0.04),
    "fdr_simulation": ("fdr_simulation", 2, 3.0),
    "mixture_fit": ("mixture_fit", 5, 0.06),
    "mixture_loop": ("mixture_fit", 1, 0.06),
    "glm_bootstrap": ("glm_bootstrap", 5, 0.015),
}


def compare(script: str, workload: str, target: float, tolerance: float) -> Row:
    answers = {}

    def ours() -> float:
        seconds, output, _ = run([punnett(), "run", HERE / f"{script}.rhai"])
        answers["ours"] = float(output)
        return seconds

    def theirs() -> float:
        _, seconds, answer = run(["Rscript", baselines() / "scripts.R", workload])[1].split()
        answers["theirs"] = float(answer)
        return float(seconds)

    times = side_by_side(ours, theirs, 5)
    if abs(answers["ours"] - answers["theirs"]) > tolerance:
        raise SystemExit(f"{script}: the answers differ: {answers}")
    return Row(f"`{script}`", times[0], "R", times[1], target)


def rows() -> Iterator[Row]:
    return (compare(script, *details) for script, details in WORKLOADS.items())
