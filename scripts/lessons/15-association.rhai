// %% [markdown]
// # Association at one variant
//
// A trait is regressed on the copies of an allele: $Y = \alpha + \beta G + \gamma^T C + \varepsilon$.

// %%
set_seed(15);
let people = simulate_genotypes(1000, 60, #{ chromosomes: 1, maf: [0.2, 0.5] });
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
// ## Is the effect additive?
//
// The genotypic coding adds a term for heterozygotes. `p_dominance` tests it, and `p_value` tests both terms.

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
let trios = simulate_genotypes(800, 60, #{ chromosomes: 1, children: 400, maf: [0.2, 0.5] });
let disease = simulate_trait(trios, #{ effects: #{ rs30: 1 }, prevalence: 0.4 });
tdt(trios, #{ traits: disease, status: "trait" })
