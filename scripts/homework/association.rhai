// %% [markdown]
// # Quality control and association
//
// `raw` has the genotypes of a cohort that was recruited in two countries, and `traits` their cholesterol. One variant has
// a real effect.

// %%
assignment(#{ personal: true, seed: 2007 });

// %%
let raw = simulate_genotypes([200, 200], 1500, #{ fst: 0.06, maf: [0.002, 0.5], missing: 0.008, ld_kb: 4 });
let facts = variant_stats(raw);
let causal = sample(facts[facts.maf > 0.3 & facts.missing < 0.01 & facts.hwe_p > 0.01].id, 1)[0];
let traits = simulate_trait(raw, #{ effects: to_map([causal], [0.8]), populations: #{ pop2: 1.2 } });
traits = table(#{ id: traits.id, cholesterol: round(5 + traits.trait, 2) });
hand_out("raw", "traits");

// %% [markdown]
// ## 1. By hand
//
// Write `maf(copies)`: the minor allele frequency of a vector of 0, 1, 2 and NA.

// %%
fn maf(copies) {
    let p = mean(drop_missing(copies)) / 2;
    min(p, 1 - p)
}

question("maf", #{
    points: 2,
    inputs: || [ifelse(runif(12) < 0.2, NA, rbinom(12, 2, runif(1, 0.1, 0.9)[0]))],
    visible: #{ "one copy in two people is a quarter": |f| f([0, 1]) == 0.25 },
    mistakes: [
        #{ answer: |copies| mean(drop_missing(copies)) / 2, credit: 0.5, message: "The counted allele may be the commoner one." },
        #{ answer: |copies| mean(drop_missing(copies)), credit: 0.25, message: "Each person has two genes: divide by 2n, not n." },
    ],
});

// %% [markdown]
// ## 2. Quality control
//
// Run `qc` with its defaults. Give `removed`, a table of each `filter` that removed any variant, with their `count`.

// %%
let checked = qc(raw);
let steps = checked.steps[checked.steps.of == "variants" & checked.steps.removed > 0];
let removed = table(#{ filter: steps.filter, count: steps.removed });

question("removed", #{ points: 2, any_order: true, hints: ["The report has a table `steps`."] });

// %% [markdown]
// ## 3. A first scan
//
// Test each clean variant against cholesterol, with no covariates. Give the genomic `inflation`.

// %%
let clean = checked.genotypes;
let inflation = association(clean, traits, "cholesterol ~ 1", #{ family: "gaussian" }).inflation;

question("inflation", #{ points: 2, relative: 0.01 });

// %% [markdown]
// ## 4. A better one
//
// Scan again with two principal components as covariates. Give the id of the `hit`.

// %%
let pcs = pca(ld_prune(clean), #{ components: 2 });
let hit = association(clean, traits, "cholesterol ~ 1", #{ family: "gaussian", pcs: pcs }).top.id[0];

question("hit", #{ points: 3, visible: #{ "it is a variant of the study": |id| id in raw.variants.id } });

// %% [markdown]
// ## 5. What else would do?
//
// Choose every remedy for the inflation that you saw.

// %%
let remedies = ["a", "c"];

question("remedies", #{
    choices: ["A mixed model on the genomic relationships", "A larger sample", "A scan in each country, then a meta-analysis"],
    mistakes: [#{ answer: ["a", "b", "c"], credit: 0.5, message: "More people make a confounded test more sure of itself." }],
});

// %% [markdown]
// ## 6. In words
//
// Why did variants with no effect seem to have one?

// %%
let confounding = #"The countries differ both in cholesterol and in allele frequencies, so a genotype hints at the country, and
through that at the trait. The components stand in for the country."#;

question("confounding", #{ rubric: #{ "both the trait and the frequencies differ by ancestry": 2, "what the components do": 1 } });
