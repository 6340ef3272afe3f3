// %% [markdown]
// # A genome-wide study
//
// Three populations, which differ in height for reasons that have nothing to do with these genes. Two variants do matter.
// A real study would start from `read_plink` or `read_vcf`.

// %%
set_seed(16);
let raw = simulate_genotypes([300, 300, 200], 12000, #{
    chromosome: [1..=22, "X"], fst: 0.03, maf: [0.005, 0.5], missing: 0.01, children: 4,
});
let causal = ["rs1250", "rs7500"];
let traits = simulate_trait(raw, #{ effects: #{ rs1250: 0.55, rs7500: 0.55 }, populations: #{ pop2: 0.8, pop3: 1.6 } });
traits = rename(traits, #{ trait: "height" });
raw

// %% [markdown]
// ## Quality control
//
// One tube has the wrong sex on its label, and four people are children of others. The report says what each filter
// removed, and why. By default a variant needs at most 2% of its calls missing, a Hardy-Weinberg p-value of at least
// $10^{-6}$ and a minor allele frequency of at least 0.01. Rarer ones give unstable estimates.

// %%
let labels = select(raw.samples, ["id", "sex"]);
labels.sex[100] = "female";
let checked = qc(set_samples(raw, labels));
show(checked);
checked.removed_samples

// %% [markdown]
// Each check of people has its own function. $F$ is the excess of homozygotes. On the X it is near 1 in men, which shows
// up the wrong label. On the autosomes, a low $F$ suggests contamination and a high one inbreeding. Kinship estimated from
// the genotypes is about 1/2 for a duplicate and 1/4 for a parent or sib, and one of each such pair is dropped.
// `qc` checks autosomal $F$ and kinship on common variants that are not in LD, so its figures differ a little.

// %%
let sexes = sex_check(set_samples(raw, labels));
panels([
    scatter_plot(sexes.recorded, sexes.f, #{ x_label: "recorded sex", y_label: "F on the X" }),
    scatter_plot(sample_stats(raw).missing, heterozygosity(raw).f, #{ x_label: "share missing", y_label: "autosomal F" }),
]);
king(subset(raw, #{ samples: ["P1", "P2", "P3", "P801"] }))

// %% [markdown]
// ## Hits that are not there
//
// Any variant whose frequency differs between the populations now predicts height. The inflation, which is the median
// test statistic over that expected by chance, should be near 1.

// %%
let clean = checked.genotypes;
let naive = association(clean, traits, "height ~ sex", #{ family: "gaussian" });
plot(naive);
qq_plot(naive);

// %% [markdown]
// ## Ancestry as a covariate
//
// The first two principal components find the populations without being told of them. With them as covariates,
// check that the inflation is gone before believing any p-value.

// %%
let pcs = pca(ld_prune(clean, #{ window: 200, step: 50, r2: 0.2 }), #{ components: 4 });
panels([plot(pcs), plot(pcs, #{ kind: "scree" })]);

// %%
let hits = association(clean, traits, "height ~ sex", #{ family: "gaussian", pcs: pcs });
show(hits);
plot(hits);
qq_plot(hits);
regional_plot(hits);

// %% [markdown]
// ## Or a mixed model
//
// It lets each pair of people be alike in proportion to the genes that they share, which covers relatives too. It does
// not mend bad calls or wrong labels, so quality control still comes first.

// %%
let related = relationship_matrix(clean);
let mixed = association(clean, traits, "height ~ sex", #{ family: "gaussian", relationship: related });
table(#{ model: ["naive", "with PCs", "mixed"], inflation: [naive.inflation, hits.inflation, mixed.inflation] })
