// %% [markdown]
// # Gene counting: EM for the ABO blood groups
//
// Group A hides two genotypes, A/A and A/O, and group B likewise. If we knew how they divide we could count genes.
// EM, for expectation and maximization, takes turns. Its E step divides the groups as Hardy-Weinberg proportions at the
// current frequencies $(p, q, r)$ suggest, and its M step counts.
// $$n_{AA} = n_A \frac{p^2}{p^2 + 2pr}, \qquad p \leftarrow \frac{n_A + n_{AA} + n_{AB}}{2n}.$$

// %%
let counts = #{ A: 725, AB: 72, B: 258, O: 1073 };
let n = sum(values(counts));

let p = 1 / 3;
let q = 1 / 3;
for step in 1..=7 {
    let r = 1 - p - q;
    let aa = counts.A * p^2 / (p^2 + 2 * p * r);
    let bb = counts.B * q^2 / (q^2 + 2 * q * r);
    p = (counts.A + aa + counts.AB) / (2 * n);
    q = (counts.B + bb + counts.AB) / (2 * n);
}
[p, q, 1 - p - q]

// %% [markdown]
// `abo_em` does the same, stops once no frequency changes by `tol`, and keeps every step. `loglik`, the log of the
// probability of the data, never falls from one step to the next.

// %%
let equal = abo_em(counts, #{ start: "equal", tol: 1e-6 });
show(equal);
equal.trace

// %% [markdown]
// ## Does the start matter?
//
// The smart start takes $r$ from the square root of the share of group O, and solves $p + q = 1 - r$ and
// $2pq = n_{AB} / n$ for the other two. A poor start costs only one more iteration than the equal one, and all three end
// at the same point. The gap to the best `loglik` falls along a straight line on a log axis: EM converges linearly.

// %%
let smart = abo_em(counts, #{ start: "smart", tol: 1e-6 });
let poor = abo_em(counts, #{ start: [0.01, 0.98, 0.01], tol: 1e-6 });
let runs = #{ equal: equal, smart: smart, poor: poor };
show(table(values(map(runs, |run, name| #{ start: name, iterations: run.iterations } + run.estimate))));
overlay(values(map(runs, |run, name| plot(run, #{ kind: "gap", label: name }))))

// %% [markdown]
// After its first step, each path of $p$ closes in from one side. A zigzag would suggest a wrong update, or underflow.

// %%
let paths = map(runs, |run, name| {
    line_plot(0..=run.iterations, concat(run.start.A, run.trace.A), #{ label: name, points: true })
});
overlay(values(paths), #{ x_label: "iteration", y_label: "frequency of A" })

// %% [markdown]
// Four groups and two free frequencies leave one degree of freedom to test Hardy-Weinberg proportions. These counts
// are the duodenal ulcer patients of Lange's *Mathematical and Statistical Methods for Genetic Analysis*.

// %%
let ulcer = abo_em(#{ A: 186, B: 38, AB: 13, O: 284 });
ulcer

// %% [markdown]
// ## Any locus
//
// `gene_counting` takes the genotypes behind each phenotype. With `males`, the locus is on the X chromosome, where a
// man shows his one allele. These counts for colour blindness are made up.

// %%
gene_counting(#{ normal: 9032, blind: 40 }, #{ normal: ["C/C", "C/c"], blind: ["c/c"] }, #{
    males: #{ normal: 8324, blind: 725 },
})
