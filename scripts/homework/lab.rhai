// %% [markdown]
// # Lab: from gene counting to association
//
// Four short studies. Write each estimator yourself; you may compare it with the built-in one afterwards.

// %%
assignment(#{ personal: true, seed: 8878 });

// %% [markdown]
// ## Part 1. ABO from three starts

// %%
let abo = to_map(["A", "B", "AB", "O"], multinomial(1500, [0.36, 0.12, 0.04, 0.48]));
hand_out("abo");

// %% [markdown]
// Run `abo_em` on `abo` with `tol: 1e-8`, from `"equal"`, from `"smart"` and from `[0.01, 0.98, 0.01]`. Give the three
// numbers of `iterations`, and plot the gap in log-likelihood of one run.

// %%
let runs = ["equal", "smart", [0.01, 0.98, 0.01]].map(|start| abo_em(abo, #{ start: start, tol: 1e-8 }));
let iterations = runs.map(|run| run.iterations);
plot(runs[2]);

question("iterations", #{ points: 2, visible: #{ "there are three": |x| len(x) == 3 } });

// %% [markdown]
// ## Part 2. Linkage with unknown phase
//
// A parent is `Aa/Bb`, and we do not know the phase. The mate is `Aa/bb`. `children` counts their offspring by genotype.

// %%
let rate = runif(1, 0.12, 0.25)[0];
let shares = [1 - rate, rate, rate, 1 - rate, 2, 2];
let children = to_map(["AA/Bb", "AA/bb", "aa/Bb", "aa/bb", "Aa/Bb", "Aa/bb"], 1 + multinomial(150, shares));
hand_out("children");

// %% [markdown]
// Estimate the recombination fraction `theta` by EM, with the phase as the missing data.

// %%
let r = children["AA/bb"] + children["aa/Bb"];
let s = children["AA/Bb"] + children["aa/bb"];
let theta = 0.25;
for step in 0..200 {
    let coupling = logistic((r - s) * logit(theta));
    theta = (coupling * r + (1 - coupling) * s) / (r + s);
}

question("theta", #{
    points: 3, tolerance: 1e-3, ban: ["lod_counts", "two_point", "two_point_model"],
    visible: #{ "it is from 0 to 0.5": |x| x >= 0 && x <= 0.5 },
    hints: ["Which children show the allele that the first parent gave at A?", "The `Aa` children say nothing about theta."],
    mistakes: [#{
        answer: r / sum(values(children)), credit: 0.3,
        message: "Only the informative children belong in the denominator.",
    }],
});

// %% [markdown]
// Give the `lod` score at your estimate.

// %%
let lod = log10(0.5 * theta^r * (1 - theta)^s + 0.5 * theta^s * (1 - theta)^r) + (r + s) * log10(2);

question("lod", #{
    points: 2, tolerance: 0.005, follows: "theta", ban: ["lod_counts", "two_point"],
    mistakes: [
        #{ answer: lod * log(10), credit: 0.5, message: "That is a natural log. A LOD is in base 10." },
        #{ answer: lod + log10(2), credit: 0.5, message: "That takes the phase as known. Each phase has a chance of one half." },
    ],
});

// %% [markdown]
// ## Part 3. Two SNPs
//
// `pairs` counts people by genotype. Its rows are AA, Aa and aa, and its columns BB, Bb and bb.

// %%
let two = simulate_genotypes(600, 2, #{ maf: [0.25, 0.45], ld_kb: 25 });
let pairs = [2, 1, 0].map(|a| [2, 1, 0].map(|b| sum(two["rs1"] == a & two["rs2"] == b)));
hand_out("pairs");

// %% [markdown]
// Estimate the `gametes` by EM: a map of the frequencies of the haplotypes AB, Ab, aB and ab.

// %%
let sure = [[0, 0], [0, 2], [2, 0], [2, 2]].map(|at| 2 * pairs[at[0]][at[1]] + pairs[at[0]][1] + pairs[1][at[1]]);
let h = rep(0.25, 4);
for step in 0..500 {
    let cis = h[0] * h[3] / (h[0] * h[3] + h[1] * h[2]);
    h = (sure + pairs[1][1] * [cis, 1 - cis, 1 - cis, cis]) / (sum(sure) + 2 * pairs[1][1]);
}
let gametes = to_map(["AB", "Ab", "aB", "ab"], h);

question("gametes", #{
    points: 3, tolerance: 5e-4, ban: ["ld", "haplotype_em"],
    visible: #{ "they sum to 1": |x| abs(sum(values(x)) - 1) < 1e-3 },
    mistakes: [#{
        answer: to_map(keys(gametes), sure / sum(sure)), credit: 0.3,
        message: "The double heterozygotes were left out. Share them between their two phases.",
    }],
});

// %% [markdown]
// From those, give `disequilibrium`, a map of `d` and `r2`.

// %%
let d = gametes.AB * gametes.ab - gametes.Ab * gametes.aB;
let spread = (gametes.AB + gametes.Ab) * (gametes.aB + gametes.ab) * (gametes.AB + gametes.aB) * (gametes.Ab + gametes.ab);
let disequilibrium = #{ d: d, r2: d^2 / spread };

question("disequilibrium", #{
    points: 2, tolerance: 1e-3, follows: "gametes", ban: "ld",
    mistakes: [#{ answer: #{ d: d, r2: d / sqrt(spread) }, credit: 0.5, message: "That is r. Square it." }],
});

// %% [markdown]
// ## Part 4. A small association study
//
// `people` has each person's copies of an allele `g`, their age, a blood pressure `bp`, and whether they are a case.

// %%
let people = table(#{ g: rbinom(400, 2, 0.3), age: round(runif(400, 30, 70)) });
people.bp = round(100 + 3 * people.g + 0.6 * people.age + rnorm(400, 0, 8), 1);
people.case = runif(400) < logistic(-1 + 0.6 * people.g);
hand_out("people");

// %% [markdown]
// Give `effect`, the change in blood pressure for each copy, adjusted for age.

// %%
let effect = lm(people, "bp ~ g + age").estimate.g;

question("effect", #{ points: 2 });

// %% [markdown]
// Give `hwe`, the p-value of the exact test of Hardy-Weinberg proportions in the controls.

// %%
let kept = people[!people.case].g;
let hwe = hwe_test(allele_table(#{ "a/a": sum(kept == 0), "A/a": sum(kept == 1), "A/A": sum(kept == 2) }), #{ method: "exact" }).p_value;

question("hwe", #{ points: 1, relative: 1e-3 });

// %% [markdown]
// By simulating at least 2,000 studies, estimate the `power` to find an effect of 0.2 standard deviations for each copy of
// an allele of frequency 0.3, in 400 people, at the 5% level.

// %%
let power = mean(replicate(2000, || {
    let g = rbinom(400, 2, 0.3);
    abs(cor(g, 0.2 * g + rnorm(400))) * sqrt(399) > 1.96
}));

question("power", #{ points: 2, se: sqrt(0.73 * 0.27 / 2000), exact: 0.733 });

// %% [markdown]
// Why is Hardy-Weinberg checked in the controls alone?

// %%
let why_controls = #"A real risk allele changes the genotype proportions among cases, so a filter on everyone could throw out
the very variants that we are looking for. Among controls, a departure points to a faulty assay."#;

question("why_controls", #{ rubric: #{ "association itself disturbs the cases": 1, "in controls it points to error": 1 } });
