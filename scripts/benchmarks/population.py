"""The workloads of population-timings.md, on fresh data, beside the faster of plink2 and plink1.9, GEMMA and haplo.em.

Both sides read the same files and write their results, and the results must agree."""

import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Row, Run, require_close, run, script, seed, take_turns

Check = Callable[[Path], None]

PLINK = "--threads 1 --memory 6000"
TRAITS = 'join(read_table("y.txt"), read_table("cov.txt"), ["FID", "IID"])'
COVARIATES = " + ".join(f"PHENO{number}" for number in range(2, 12))
HAPLO_EM = """library(haplo.stats); set.seed(1)
g <- geno1to2(as.matrix(read.table("{data}.raw", header = TRUE)[, 6 + 1:{snps}]))
cat(system.time(fit <- haplo.em(g, miss.val = c(0, NA)))[["elapsed"]], format(fit$lnlike, digits = 12))"""


def column(path: Path, name: str) -> list[float]:
    header, *lines = (line.replace(",", " ").split() for line in path.read_text().splitlines())
    place = header.index(name)
    return [math.nan if line[place] == "NA" else float(line[place]) for line in lines]


def same(ours: str, file: str, theirs: str, tolerance: float, size: Callable[[float], float] = float) -> Check:
    """A check that a column of our out.csv has the values of one in the peer's file, wherever the peer has any."""

    def check(folder: Path) -> None:
        pairs = zip(column(folder / "out.csv", ours), column(folder / file, theirs), strict=True)
        known = [(size(a), size(b)) for a, b in pairs if not math.isnan(b)]
        require_close(file, [pair[0] for pair in known], [pair[1] for pair in known], tolerance)

    return check


def same_pairs(ours: str, file: str, theirs: str, cut: float) -> Check:
    """The peer rounds its values, so those next to the cut are passed over."""

    def check(folder: Path) -> None:
        values = [sorted(column(folder / name, heading)) for name, heading in (("out.csv", ours), (file, theirs))]
        count = sum(value > cut + 2e-4 for value in values[1])
        require_close(file, [len(values[0])], [len(values[1])], 0.01)
        require_close(file, values[0][len(values[0]) - count :], values[1][len(values[1]) - count :], 1e-4)

    return check


def eigenvalues(shortfall: float) -> Check:
    """An approximate method can only fall short of the true values."""

    def check(folder: Path) -> None:
        theirs = [float(value) for value in (folder / "o.eigenval").read_text().split()]
        for a, b in zip(column(folder / "out.csv", "value"), theirs, strict=True):
            require_close("eigenvalues", [min(a, b)], [b], 1e-5)
            require_close("eigenvalues", [a], [b], shortfall)

    return check


def logistic_agrees(folder: Path) -> None:
    """PLINK 1.9 fits in single precision, and stops early where a variant nearly separates."""
    ours, theirs = column(folder / "out.csv", "p_value"), column(folder / "o.assoc.logistic", "P")
    known = [(a, b) for a, b in zip(ours, theirs, strict=True) if not math.isnan(a + b)]
    require_close("variants fitted", [len(known)], [len(ours)], 0.01)
    require_close("logistic", [pair[0] for pair in known], [pair[1] for pair in known], 2e-3)


def as_many(file: str) -> Check:
    def check(folder: Path) -> None:
        ours, theirs = (len((folder / name).read_text().splitlines()) for name in ("out.csv", file))
        require_close(file, [ours - 1], [theirs], 0.01)

    return check


@dataclass
class Workload:
    name: str
    data: tuple[str, ...]
    table: str
    peers: tuple[str, ...]
    target: float
    check: Check


BOTH = ("miss", "full")
WORKLOADS = [
    Workload(
        "Counts",
        BOTH,
        'write_csv(sample_stats(g), "people.csv"); variant_stats(g)',
        ("plink2 --freq --missing --hardy", "plink1.9 --freq --missing --hardy"),
        1,
        same("hwe_p", "o.hardy", "P", 1e-5),
    ),
    Workload(
        "Linear",
        BOTH,
        f'association(g, {TRAITS}, "Y ~ {COVARIATES}", #{{ family: "gaussian" }}).table',
        ("plink2 --pheno y.txt --pheno-name Y --covar cov.txt --glm hide-covar",),
        2,
        same("p_value", "o.Y.glm.linear", "P", 1e-5),
    ),
    Workload(
        "Logistic",
        BOTH,
        f'association(g, {TRAITS}, "phenotype ~ {COVARIATES}", #{{ family: "binomial", firth: false }}).table',
        ("plink1.9 --covar cov.txt --logistic hide-covar", "plink2 --covar cov.txt --glm hide-covar"),
        2,
        logistic_agrees,
    ),
    Workload(
        "KING",
        BOTH,
        "king(g, #{ min: 0.0442 })",
        ("plink2 --make-king-table --king-table-filter 0.0442",),
        2,
        same_pairs("kinship", "o.kin0", "KINSHIP", 0.0442),
    ),
    Workload(
        "PI_HAT",
        ("m20",),
        # PLINK counts a monomorphic variant as shared, but not in the expected sharing, so both sides drop those.
        "pi_hat(g, #{ min: 0.04, maf: 1e-9 })",
        ("plink1.9 --maf 1e-9 --genome --min 0.04",),
        2,
        same_pairs("pi_hat", "o.genome", "PI_HAT", 0.04),
    ),
    Workload("PCA", BOTH, "table(#{ value: pca(g).eigenvalues })", ("plink2 --pca 10 approx",), 2, eigenvalues(0.02)),
    Workload(
        "PCA, pairwise",
        ("m20",),
        'table(#{ value: pca(g, #{ missing: "pairwise" }).eigenvalues })',
        ("plink2 --mac 1 --pca 10",),
        2,
        eigenvalues(1e-5),
    ),
    Workload(
        "Windowed r squared",
        BOTH,
        'ld_pairs(g, #{ min: 0.2, measure: "genotype_r2" })',
        ("plink1.9 --r2 --ld-window 100 --ld-window-kb 1000 --ld-window-r2 0.2",),
        2,
        same_pairs("genotype_r2", "o.ld", "R2", 0.2),
    ),
    Workload(
        "Windowed D'",
        ("m20",),
        "ld_pairs(g, #{ min: 0.2 })",
        ("plink1.9 --r2 dprime --ld-window 100 --ld-window-kb 1000 --ld-window-r2 0.2",),
        2,
        same_pairs("r2", "o.ld", "R2", 0.2),
    ),
    Workload(
        "Pruning",
        BOTH,
        'select(ld_prune(g, #{ window: 200, step: 50, r2: 0.2 }).variants, "id")',
        ("plink2 --indep-pairwise 200 50 0.2", "plink1.9 --indep-pairwise 200 50 0.2"),
        1,
        as_many("o.prune.in"),
    ),
]


def prepare(folder: Path) -> None:
    commands = [
        "--dummy 5000 100000 0.01 acgt --make-bed --out miss",
        "--dummy 5000 100000 0 acgt --make-bed --out full",
        "--dummy 5000 20000 0.01 acgt --make-bed --out m20",
        "--dummy 5000 200000 0.01 acgt --make-bed --out m200",
        "--dummy 2000 20000 0.01 acgt scalar-pheno --make-bed --out lmm",
        "--dummy 2000 20000 0 acgt scalar-pheno --make-bed --out lmmfull",
        "--dummy 5000 1 scalar-pheno pheno-ct=11 --make-just-psam --out ph",
        "--bfile m20 --export vcf --out m20",
        "--bfile m20 --export vcf bgz --out m20",
        *(f"--bfile {data} --snps snp0-snp11 --export A --out {data}" for data in BOTH),
    ]
    for index, command in enumerate(commands):
        run(f"plink2 {command} --seed {seed() + index} {PLINK}".split(), folder)
    header, *people = (line.split() for line in (folder / "ph.psam").read_text().splitlines())
    for name, names, columns in (("y", ["Y"], slice(2, 3)), ("cov", header[3:], slice(3, None))):
        lines = [["FID", "IID", *names], *(["0", person[0], *person[columns]] for person in people)]
        (folder / f"{name}.txt").write_text("".join(" ".join(line) + "\n" for line in lines))


def code(workload: Workload, data: str) -> str:
    return f'let g = read_plink("{data}"); let result = {{ {workload.table} }}; write_csv(result, "out.csv");'


def fastest(name: str, ours: str, peers: list[str], target: float, folder: Path) -> Row:
    turns = [take_turns(partial(script, ours, folder), partial(run, peer.split(), folder)) for peer in peers]
    (own, theirs), peer = min(zip(turns, peers, strict=True), key=lambda entry: entry[0][1].seconds)
    return Row(name, own.seconds, peer.split()[0], theirs.seconds, target)


def plink_rows(folder: Path) -> Iterator[Row]:
    for workload in WORKLOADS:
        for data in workload.data:
            peers = [f"{peer} --bfile {data} --out o {PLINK}" for peer in workload.peers]
            yield fastest(f"{workload.name}, `{data}`", code(workload, data), peers, workload.target, folder)
            workload.check(folder)
    for file in ("m20.vcf", "m20.vcf.gz"):
        peers = [f"{peer} --vcf {file} --out o {PLINK}" for peer in ("plink2 --make-pgen", "plink1.9 --make-bed")]
        yield fastest(f"Import of `{file}`", f'write_plink(read_vcf("{file}"), "out");', peers, 1, folder)
        if (folder / "out.bed").read_bytes() != (folder / "m20.bed").read_bytes():
            raise SystemExit(f"{file}: the calls differ")


def mixed_rows(folder: Path) -> Iterator[Row]:
    def gemma(data: str) -> Run:
        steps = ["-gk 1 -o k", "-k k.cXX.txt -lmm 1 -o o"]
        runs = [run(f"gemma -bfile {data} -outdir . {step}".split(), folder) for step in steps]
        return Run(sum(each.seconds for each in runs), "", 0)

    for data in ("lmm", "lmmfull"):
        ours = f"""let g = read_plink("{data}"); g = subset(g, #{{ variants: variant_stats(g).maf >= 0.01 }});
            let options = #{{ family: "gaussian", relationship: relationship_matrix(g, #{{ scaled: false }}) }};
            write_csv(association(g, g.samples, "phenotype ~ 1", options).table, "out.csv");"""
        own, theirs = take_turns(partial(script, ours, folder), partial(gemma, data))
        same("p_value", "o.assoc.txt", "p_wald", 1e-3)(folder)
        yield Row(f"Mixed model, `{data}`", own.seconds, "GEMMA", theirs.seconds, 3)


def haplotype_loglik(table: Path, raw: Path) -> float:
    """The log-likelihood of our frequencies, by summing over each person's pairs of haplotypes."""
    header, *people = (line.split()[6:] for line in raw.read_text().splitlines())
    found = [line.split(",") for line in table.read_text().splitlines()[1:]]
    bits = [
        (
            sum((own == name[-1]) << at for at, (own, name) in enumerate(zip(row[0], header, strict=False))),
            float(row[1]),
        )
        for row in found
    ]
    total = 0.0
    for calls, count in Counter(tuple(person[: len(found[0][0])]) for person in people).items():
        none, one, two = (sum((call == copies) << at for at, call in enumerate(calls)) for copies in "012")
        fitting = [(each & one, share) for each, share in bits if each & (none | two) == two]
        total += count * math.log(sum(p * q for a, p in fitting for b, q in fitting if a ^ b == one))
    return total


def haplotype_rows(folder: Path) -> Iterator[Row]:
    """Each side times its own fit alone."""
    for data, snps in ((data, snps) for snps in (8, 12) for data in BOTH):
        ours = f'let g = read_plink("{data}"); let t = clock(); let h = haplotype_em(g, 0..{snps});'
        runs = [script(ours + 'print(clock() - t, h.loglik); write_csv(h.table, "out.csv");', folder) for _ in range(3)]
        own = sorted([float(word) for word in each.output.split()] for each in runs)[1]
        peer = run(["Rscript", "-e", HAPLO_EM.format(data=data, snps=snps).replace("\n", ";")], folder)
        seconds, loglik = map(float, peer.output.split())
        require_close("haplotypes", [own[1]], [haplotype_loglik(folder / "out.csv", folder / f"{data}.raw")], 1e-6)
        # haplo.em drops unlikely pairs as it goes, so it can stop short of the maximum.
        if own[1] < loglik - 0.01:
            raise SystemExit(f"{snps} SNPs of {data}: the log-likelihood is {own[1]}, and haplo.em's is {loglik}")
        yield Row(f"Haplotypes of {snps} SNPs, `{data}`", own[0], "haplo.em", seconds, 10)


def memory_row(folder: Path) -> Row:
    """The peak, less that of a script that only reads the files and counts, with ten times the variants."""
    extra = []
    for data in ("m20", "m200"):
        scan = f'let g = read_plink("{data}"); let result = {WORKLOADS[1].table};'
        floor = f'let g = read_plink("{data}"); let result = sample_stats(g);'
        table = 56 * len((folder / f"{data}.bim").read_text().splitlines()) / 2**20
        extra.append(script(scan, folder).megabytes - script(floor, folder).megabytes - table)
    return Row("A scan's own memory at 200,000 variants", extra[1], "at 20,000", extra[0], None, "MB")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        prepare(Path(directory))
        for group in (plink_rows, mixed_rows, haplotype_rows):
            yield from group(Path(directory))
        yield memory_row(Path(directory))
