// %% [markdown]
// # Linkage by counting recombinants
//
// Loci that lie close together are seldom parted by a crossover. With $r$ recombinants in $n$ meioses, the LOD score
// weighs a recombination fraction $\theta$ against free recombination:
// $$Z(\theta) = \log_{10} \frac{\theta^r (1 - \theta)^{n - r}}{(1/2)^n}.$$

// %%
let link = lod_counts(12, 28);
show(link);
plot(link);

// %% [markdown]
// The odds of 27 to 1 fall far short of the 1000 to 1, a LOD of 3, that is asked of a linkage. The null value 1/2 is
// the edge of the range, so the p-value is half that of a chi-square.
//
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
// takes crossovers as independent. Kosambi's lets one discourage another.

// %%
let cm = seq(0, 150, 2);
line_plot(cm, #{ Haldane: cm_to_theta(cm), Kosambi: cm_to_theta(cm, #{ map: "kosambi" }) }, #{
    x_label: "distance (cM)", y_label: "recombination fraction",
}) + hline(0.5)
