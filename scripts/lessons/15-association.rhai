// %% [markdown]
// # Association at one variant
//
// Linkage follows transmissions in families, and tests $\theta = 1/2$. It places a gene to within centimorgans, and is
// little troubled by population structure. Association compares unrelated people, and tests $\beta = 0$, or an odds
// ratio of 1. It gets to within kilobases, but ancestry can confound it.
//
// A trait is regressed on the copies $G$ of an allele and on covariates $C$, such as age and sex:
// $Y = \alpha + \beta G + \gamma^T C + \varepsilon$.

// %%
set_seed(15);
let people = simulate_genotypes(1000, 60, #{ chromosome: 1, maf: [0.2, 0.5] });
let traits = simulate_trait(people, #{ effects: #{ rs30: 0.4 } });
traits.age = round(runif(1000, 20, 70));
traits.trait += 0.02 * traits.age;
traits.g = people["rs30"];
let single = lm(traits, "trait ~ g + age");
single

// %% [markdown]
// `association` fits that model at every variant. Neighbours of the causal one light up, in proportion to their $r^2$
// with it.

// %%
let hits = association(people, traits, "trait ~ age", #{ family: "gaussian" });
show(hits);
regional_plot(hits);

// %% [markdown]
// Per standard deviation of the genotype, a marker's effect is about $r$ times the causal one. Counting the marker's other
// allele changes the sign of both $r$ and the effect, as it does here for every second variant.

// %%
let tags = table(map(21..=40, |i| {
    let g = people[`rs${i}`];
    if i % 2 == 1 { g = 2 - g; }
    #{ r: cor(g, traits.g), effect: lm(derive(traits, #{ g: g }), "trait ~ g + age").estimate.g * sd(g) }
}));
scatter_plot(tags.r, tags.effect, #{ x_label: "r with rs30", y_label: "effect per SD" })
    + abline(0, single.estimate.g * sd(traits.g))

// %% [markdown]
// ## Is the effect additive?
//
// The genotypic coding adds a term for heterozygotes. `p_dominance` tests it, and `p_value` tests both terms.
// The codings `"dominant"` and `"recessive"` are for when the biology calls for them.

// %%
association(subset(people, #{ variants: "rs30" }), traits, "trait ~ age", #{ family: "gaussian", coding: "genotypic" }).table

// %% [markdown]
// ## Hardy-Weinberg in the controls
//
// A failing assay loses heterozygotes. We spoil one variant in that way, and look for it in the controls alone, since a
// real risk allele can disturb the proportions among cases.

// %%
let status = simulate_trait(people, #{ effects: #{ rs30: 0.4 }, prevalence: 0.4 });
let calls = table(dosages(people));
calls = rename(calls, #{ row: "id" });
calls.rs10 = ifelse(calls.rs10 == 1 & runif(1000) < 0.5, 0, calls.rs10);
let typed = genotypes(calls);
let in_controls = variant_stats(subset(typed, #{ samples: !status.trait }));
let failed = in_controls[in_controls.hwe_p < 1e-6];
failed

// %%
plot(case_control(typed, #{ traits: status, status: "trait" }));

// %% [markdown]
// ## Within families
//
// A heterozygous parent passes on each allele half of the time, whatever population they come from. The transmission
// disequilibrium test asks whether affected children got one of them more often.

// %%
let trios = simulate_genotypes(800, 60, #{ chromosome: 1, children: 400, maf: [0.2, 0.5] });
let disease = simulate_trait(trios, #{ effects: #{ rs30: 1 }, prevalence: 0.4 });
tdt(trios, #{ traits: disease, status: "trait" })

// %% [markdown]
// ## Two more checks of variants
//
// If calls fail more often in cases, and more often for one genotype, they fake an association. Here rs50 loses 80% of
// the calls of cases who carry its allele. A test of missingness against status finds it.

// %%
calls.rs50 = ifelse(status.trait & calls.rs50 > 0 & runif(1000) < 0.8, NA, calls.rs50);
let patchy = subset(genotypes(calls), #{ variants: ["rs49", "rs50", "rs51"] });
show(select(case_control(patchy, #{ traits: status, status: "trait" }).table, ["id", "odds_ratio", "p_value"]));
differential_missingness(patchy, #{ traits: status, status: "trait" })

// %% [markdown]
// Before merging studies, compare their alleles. A swap reverses an effect, and a flip reads the other strand. For A/T
// and C/G variants the letters cannot tell the two apart.

// %%
let ours = genotypes(#{ v1: [0, 1], v2: [0, 1], v3: [0, 1], v4: [0, 1] }, #{ allele: "A", other: ["G", "G", "G", "T"] });
check_alleles(ours, table(#{ id: ["v1", "v2", "v3", "v4"], allele: ["A", "G", "T", "T"], other: ["G", "A", "C", "A"] }))
