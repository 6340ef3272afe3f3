// %% [markdown]
// # What a model says about one family
//
// Peeling sums over everyone's genotype, one person at a time, so it is exact with loops too. Here first cousins have
// two children with a rare recessive disease. No one has been genotyped.

// %%
let family = read_pedigrees("data/families.csv")["cousins"];
let model = segregation(family, #{ inheritance: "recessive", ascertainment: "none" });
let rare = #{ q: 0.01, f: 1, c: 0 };
plot(risks(model, rare));

// %% [markdown]
// The parents must both be carriers, so their next child's risk is a quarter. Their healthy son is a carrier with
// probability 2/3.

// %%
let next_child = recurrence_risk(model, "7", "8", rare);
next_child

// %% [markdown]
// ## Does a variant cause the disease?
//
// Four affected sibs all carry a rare variant, which was first found in one of them. Were it neutral, each of the other
// three would have had an even chance of it, so the evidence is close to $2^3$.

// %%
let sibs = annotate(nuclear(4), #{
    affected: [NA, NA, true, true, true, true],
    variant: [NA, NA, "A/a", "A/a", "A/a", "A/a"],
    proband: #{ "3": true },
});
let variant = segregation(sibs, #{ inheritance: "dominant", locus: "variant", allele: "A", ascertainment: "proband" });
let evidence = cosegregation(variant, #{ q: 1e-4, f: 0.9, c: 0.01 });
evidence

// %% [markdown]
// ## Marker likelihoods and Mendelian errors
//
// Two heterozygous children of untyped parents, with the allele `a` at a frequency of 0.2:

// %%
let place = #{ marker: "m", chromosome: 1, position: 0 };
let pair = study(annotate(nuclear(2), #{ m: [NA, NA, "a/b", "a/b"] }), place, #{ frequencies: #{ a: 0.2, b: 0.8 } });
let likelihood = exp(marker_loglik(pair).loglik[0]);
likelihood

// %% [markdown]
// Each of these children could be their untyped parents' child, but two parents have only four alleles between them.

// %%
mendel_errors(study(annotate(nuclear(4), #{ m: [NA, NA, "1/2", "3/4", "1/3", "5/5"] }), place, #{ frequencies: rep(0.2, 5) }))

// %% [markdown]
// ## Identity by descent
//
// Double first cousins can share both genes, which half sibs, with the same kinship, cannot. Inbred people need
// Jacquard's nine states.

// %%
let double = double_first_cousins();
let sharing = ibd_coefficients(double, tail(double.ids, 2)[0], last(double.ids));
let states = jacquard(nuclear(["M", "F"]).add_children(3, 4, 2), 5, 6);
print("sharing 0, 1 and 2:", sharing);
states
