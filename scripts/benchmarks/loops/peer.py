"""The programs of this folder in Python. Usage: peer.py NAME. Prints the seconds taken and the answer."""

import random
import sys
import time
from math import exp, inf, log, sin, sqrt
from statistics import fmean, stdev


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


def gibbs() -> float:
    genotypes = [0] * 110 + [1] * 60 + [2] * 30
    p, f, total = 0.5, 0.5, 0.0
    for _ in range(4000):
        inbred, copies, genes = 0, 0.0, 0
        for g in genotypes:
            same = p if g == 2 else 1 - p
            if g != 1 and random.random() < f / (f + (1 - f) * same):
                inbred += 1
                copies += g / 2
                genes += 1
            else:
                copies += g
                genes += 2
        p = random.betavariate(1 + copies, 1 + genes - copies)
        f = random.betavariate(1 + inbred, 1 + len(genotypes) - inbred)
        total += f
    return total / 4000


def viterbi() -> float:
    n = 100000
    moves = [[0.9, 0.09, 0.01], [0.05, 0.9, 0.05], [0.01, 0.09, 0.9]]
    emits = [[0.5, 0.35, 0.15], [0.05, 0.6, 0.35], [0.01, 0.04, 0.95]]
    score, back = [log(0.25), log(0.5), log(0.25)], []
    for t in range(n):
        seen, following, came = (t // 7 + t * t // 11) % 3, [0.0, 0.0, 0.0], [0, 0, 0]
        for j in range(3):
            best = -inf
            for i in range(3):
                value = score[i] + log(moves[i][j])
                if value > best:
                    best, came[j] = value, i
            following[j] = best + log(emits[j][seen])
        score = following
        back.append(came)
    state, total = score.index(max(score)), 0
    for t in range(n):
        total += state
        state = back[n - 1 - t][state]
    return total / n


def mating() -> float:
    def gamete(parent: list[int]) -> int:
        allele = parent[0] if random.random() < 0.5 else parent[1]
        return 1 - allele if random.random() < 0.02 else allele

    size, heterozygotes = 200, 0
    people = [[0, 1] for _ in range(size)]
    for _ in range(1500):
        children = []
        for _ in range(size):
            mother = people[int(random.random() * size)]
            father = people[int(random.random() * size)]
            child = [gamete(mother), gamete(father)]
            if child[0] != child[1]:
                heterozygotes += 1
            children.append(child)
        people = children
    return heterozygotes / (1500 * size)


def marker_tests() -> float:
    def chi_square(counts: dict[str, int]) -> float:
        n = counts["AA"] + counts["Aa"] + counts["aa"]
        p = (2 * counts["AA"] + counts["Aa"]) / (2 * n)
        expected = {"AA": n * p**2, "Aa": 2 * n * p * (1 - p), "aa": n * (1 - p) ** 2}
        total = 0.0
        for kind in counts:
            total += (counts[kind] - expected[kind]) ** 2 / expected[kind]
        return total

    kinds, total = ["AA", "Aa", "aa", "Aa", "AA"], 0.0
    for marker in range(5000):
        counts = {"AA": 0, "Aa": 0, "aa": 0}
        for person in range(300):
            counts[kinds[(person * person + marker * person // 3) % 11 % 5]] += 1
        total += chi_square(counts)
    return total / 5000


def newton() -> float:
    def slope_without(left_out: int) -> float:
        a, b = 0.0, 0.0
        for _ in range(6):
            u, h = [0.0, 0.0], [0.0, 0.0, 0.0]
            for i in range(n):
                if i == left_out:
                    continue
                p = 1 / (1 + exp(-(a + b * x[i])))
                w = p * (1 - p)
                u[0] += y[i] - p
                u[1] += (y[i] - p) * x[i]
                h[0] += w
                h[1] += w * x[i]
                h[2] += w * x[i] ** 2
            d = h[0] * h[2] - h[1] ** 2
            a += (h[2] * u[0] - h[1] * u[1]) / d
            b += (h[0] * u[1] - h[1] * u[0]) / d
        return b

    n = 400
    x = [i % 3 for i in range(n)]
    y = [1 if (i * i) % 17 < 5 + 3 * (i % 3) else 0 for i in range(n)]
    return stdev([slope_without(i) for i in range(n)]) * (n - 1) / sqrt(n)


def coalescent() -> float:
    def external_length(n: int) -> float:
        is_leaf, elapsed, total, k = [True] * n, 0.0, 0.0, n
        while k > 1:
            elapsed += random.expovariate(k * (k - 1) / 2)
            i = int(random.random() * k)
            j = int(random.random() * (k - 1))
            if j >= i:
                j += 1
            if is_leaf[i]:
                total += elapsed
            if is_leaf[j]:
                total += elapsed
            is_leaf[min(i, j)] = False
            is_leaf[max(i, j)] = is_leaf[k - 1]
            k -= 1
        return total

    return fmean([external_length(20) for _ in range(20000)])


if __name__ == "__main__":
    start = time.perf_counter()
    value = globals()[sys.argv[1]]()
    print(time.perf_counter() - start, value)
