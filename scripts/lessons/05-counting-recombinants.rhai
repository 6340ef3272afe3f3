// %% [markdown]
// # Linkage by counting recombinants
//
// Loci that lie close together are seldom parted by a crossover. The recombination fraction $\theta$ is the chance that
// a gamete joins alleles from the parent's two chromosomes. It is 1/2 for unlinked loci, which is Mendel's second law.
//
// Which gametes are recombinant depends on the parent's phase: `Ab` and `aB` in coupling, `AB/ab`, but `AB` and `ab` in
// repulsion, `Ab/aB`. So a meiosis is informative only if the parent is heterozygous at both loci, and the child shows
// which gamete it got. Here $\theta = 0.2$.

// %%
bar_plot(rep(["AB", "Ab", "aB", "ab"], 2), [0.8, 0.2, 0.2, 0.8, 0.2, 0.8, 0.8, 0.2] / 2, #{
    group: rep(["coupling, AB/ab", "repulsion, Ab/aB"], [4, 4]), x_label: "gamete", y_label: "probability",
})

// %% [markdown]
// With $r$ recombinants in $n$ informative meioses, the estimate of $\theta$ is $r / n$, or 1/2 if that is less. The LOD
// score weighs a value of $\theta$ against free recombination:
// $$Z(\theta) = \log_{10} \frac{\theta^r (1 - \theta)^{n - r}}{(1/2)^n}.$$

// %%
let link = lod_counts(12, 28);
show(link);
plot(link);

// %% [markdown]
// The odds of 27 to 1 fall far short of the 1000 to 1, a LOD of 3, that is asked of a linkage. A LOD of -2 or less
// excludes a value of $\theta$, as it does 0.05 here. Both limits are conventions. `support` holds the values within one
// LOD of the peak.
//
// The peak is a likelihood-ratio test, with the statistic $2 \ln(10) \, Z$. The null value 1/2 is the edge of the range,
// so the statistic is 0 half of the time, and the p-value is half that of a chi-square on one degree of freedom.

// %%
show(lod_counts(12, 28, #{ theta: [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5] }).table);
#{ odds: link.odds, p_value: pchisq(2 * log(10) * link.lod, 1, #{ upper: true }) / 2 }

// %% [markdown]
// ## Unknown phase
//
// Without the grandparents we cannot tell which class of children is the recombinant one. The likelihood averages
// the two readings, which costs up to $\log_{10} 2 \approx 0.3$ of a LOD.

// %%
let known = lod_counts(6, 24);
let unknown = lod_counts(6, 24, #{ phase: "unknown" });
print("known:", format(known.lod, 4), " unknown:", format(unknown.lod, 4));
line_plot(known.table.theta[5..], #{ known: known.table.lod[5..], unknown: unknown.table.lod[5..] }, #{
    x_label: "recombination fraction", y_label: "LOD",
}) + hline(0)

// %% [markdown]
// In a small family the estimate is no longer the smaller count over the total, and may be 1/2 exactly.

// %%
let small = table(map([[1, 4], [2, 3]], |split| {
    let result = lod_counts(split[0], split[1], #{ phase: "unknown" });
    #{ children: join(split, " and "), theta: result.theta, lod: result.lod }
}));
small

// %% [markdown]
// ## Map functions
//
// Distances add, and recombination fractions do not, since a second crossover undoes the first. Haldane's function
// takes crossovers as independent. Kosambi's lets one discourage another, which is called interference.

// %%
let cm = seq(0, 150, 2);
line_plot(cm, #{ Haldane: cm_to_theta(cm), Kosambi: cm_to_theta(cm, #{ map: "kosambi" }) }, #{
    x_label: "distance (cM)", y_label: "recombination fraction",
}) + hline(0.5)
