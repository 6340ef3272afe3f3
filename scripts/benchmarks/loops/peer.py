"""The programs of this folder in Python. Usage: peer.py NAME. Prints the seconds taken and the answer."""

import random
import sys
import time
from math import inf, log, sin


def haplotype_em() -> float:
    people = [[(i * i) % 7 % 3, (i * i + i // 3) % 7 % 3] for i in range(1000)]
    names = [["ab", "aB"], ["Ab", "AB"]]
    f = {"AB": 0.25, "Ab": 0.25, "aB": 0.25, "ab": 0.25}
    for _ in range(500):
        counts = {"AB": 0.0, "Ab": 0.0, "aB": 0.0, "ab": 0.0}
        for g in people:
            if g[0] == 1 and g[1] == 1:
                w = f["AB"] * f["ab"] / (f["AB"] * f["ab"] + f["Ab"] * f["aB"])
                counts["AB"] += w
                counts["ab"] += w
                counts["Ab"] += 1 - w
                counts["aB"] += 1 - w
            else:
                counts[names[g[0] // 2][g[1] // 2]] += 1
                counts[names[(g[0] + 1) // 2][(g[1] + 1) // 2]] += 1
        for name in counts:
            f[name] = counts[name] / 2000
    return f["AB"]


def metropolis() -> float:
    def log_posterior(p: float) -> float:
        return -inf if p <= 0 or p >= 1 else 30 * log(p) + 70 * log(1 - p)

    p, total = 0.5, 0.0
    for _ in range(300000):
        proposal = p + random.gauss(0, 0.1)
        if log(random.random()) < log_posterior(proposal) - log_posterior(p):
            p = proposal
        total += p
    return total / 300000


def hmm_forward() -> float:
    moves = [[0.7, 0.1, 0.1, 0.1], [0.2, 0.6, 0.1, 0.1], [0.1, 0.1, 0.5, 0.3], [0.1, 0.2, 0.3, 0.4]]
    emits = [[0.8, 0.1, 0.1], [0.3, 0.4, 0.3], [0.1, 0.6, 0.3], [0.1, 0.1, 0.8]]
    alpha, loglik = [[0.25, 0.25, 0.25, 0.25]], 0.0
    for t in range(1, 100001):
        seen, row, scale = t * t % 7 % 3, [0.0, 0.0, 0.0, 0.0], 0.0
        for j in range(4):
            total = 0.0
            for i in range(4):
                total += alpha[t - 1][i] * moves[i][j]
            row[j] = total * emits[j][seen]
            scale += row[j]
        for j in range(4):
            row[j] /= scale
        alpha.append(row)
        loglik += log(scale)
    return loglik


def kinship() -> float:
    father = [-1, -1, *(i // 2 * 2 - 2 for i in range(2, 28))]
    mother = [-1, -1, *(i // 2 * 2 - 1 for i in range(2, 28))]

    def phi(a: int, b: int) -> float:
        if a < b:
            return phi(b, a)
        if father[a] < 0:
            return 0.5 if a == b else 0
        if a == b:
            return (1 + phi(father[a], mother[a])) / 2
        return (phi(father[a], b) + phi(mother[a], b)) / 2

    return phi(26, 27)


def permutation() -> float:
    def difference(values: list[float]) -> float:
        total = 0.0
        for i in range(200):
            if i < 100:
                total += values[i]
            else:
                total -= values[i]
        return abs(total) / 100

    y = [sin(i * i) + (0.1 if i < 100 else 0) for i in range(200)]
    seen, extreme = difference(y), 0
    for _ in range(10000):
        if difference(random.sample(y, 200)) >= seen:
            extreme += 1
    return extreme / 10000


def trace() -> float:
    q, rows, total = 0.5, [], 0.0
    for generation in range(300000):
        fitness = 1 - 0.001 * q**2
        q = (q - 0.001 * q**2) / fitness + 1e-6 * (1 - q)
        rows.append({"generation": generation, "q": q, "fitness": fitness})
    for row in rows:
        total += row["q"]
    return total / len(rows)


if __name__ == "__main__":
    start = time.perf_counter()
    value = globals()[sys.argv[1]]()
    print(time.perf_counter() - start, value)
