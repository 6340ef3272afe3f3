// %% [markdown]
// # Segregation analysis, and why ascertainment matters
//
// A dominant allele has frequency $q$. Carriers are affected with probability $f$, and everyone else with probability
// $c$. We simulate 300 families that came to a clinic because at least one child was affected. The template gives
// their shapes, and says who is genotyped: here the father and the eldest child.

// %%
fn template(children) {
    annotate(nuclear(children), #{ affected: true, genotype: #{ "1": "A/a", "3": "A/a" } })
}
let locus = #{ inheritance: "dominant", locus: "genotype", allele: "A" };
let clinic = locus + #{ ascertainment: "complete", frame: "nonfounders" };
let truth = #{ q: 0.05, f: 0.8, c: 0.03 };

set_seed(8878);
let source = segregation(pedigrees(map(2..=5, template)), clinic);
let families = simulate(source, truth, 300);
plot(families[0..6]);

// %% [markdown]
// ## One family's likelihood
//
// The sum runs over every genotype that was not seen. Founders are in Hardy-Weinberg proportions, children follow Mendel,
// and given the genotypes each person falls ill independently. Here an affected father and a healthy mother have one
// affected child, and no one is typed.

// %%
let founder = dbinom(0..=2, 2, truth.q);
let risk = [truth.c, truth.f, truth.f];
let by_hand = sum(map(combinations(#{ father: 0..=2, mother: 0..=2 }), |g| {
    let carrier = 1 - (1 - g.father / 2) * (1 - g.mother / 2);
    let child = carrier * truth.f + (1 - carrier) * truth.c;
    founder[g.father] * risk[g.father] * founder[g.mother] * (1 - risk[g.mother]) * child
}));
let trio = annotate(nuclear(1), #{ affected: [true, false, true] });
[by_hand, exp(segregation(trio, #{ inheritance: "dominant", ascertainment: "none" }).at(truth))]

// %% [markdown]
// ## The biased fit
//
// Taking these for random families makes the allele and the phenocopies look far too common.

// %%
let naive = fit(segregation(families, locus + #{ ascertainment: "none" }));
naive

// %% [markdown]
// Simple counts go wrong in the same way. The share of `A` among the fathers' genes would estimate $q$ only had they been
// picked at random; here it is nearly four times the truth. Nor can the probands give $f$, since they are all affected
// whatever it is.

// %%
let fathers = families.table[families.table.id == "1"];
allele_table(fathers.genotype).frequency.A

// %% [markdown]
// ## The corrected fit
//
// Only selected families can be seen, so each contributes the probability of its data $D$ given its selection $S$:
// $$L(\theta) = \prod_i \frac{P(D_i; \theta)}{P(S_i; \theta)}.$$
// The denominator depends on $\theta$, so it moves the maximum. `fit` keeps $f \ge c$, and climbs from several starts
// in case one of them ends at a lower peak.

// %%
let best = fit(segregation(families, clinic));
confint(best)

// %% [markdown]
// The rule must be the one that was really used. `"single"` says that a family's chance of selection grows with each
// affected child, which is not so here, and it pulls the estimates the other way.

// %%
fit(segregation(families, locus + #{ ascertainment: "single", frame: "nonfounders" }))

// %% [markdown]
// Over many studies, the corrected estimate is centred on the truth and its interval covers it.

// %%
let studies = replicate(60, || {
    let sample = simulate(source, truth, 300);
    let right = fit(segregation(sample, clinic), #{ starts: 1 });
    let wrong = fit(segregation(sample, locus + #{ ascertainment: "none" }), #{ starts: 1 });
    let ends = confint(right, "q");
    #{ corrected: right.estimate.q, uncorrected: wrong.estimate.q, covers: ends[0] < truth.q && truth.q < ends[1] }
});
print("coverage:", format(mean(studies.covers), 2));
histogram(concat(studies.corrected, studies.uncorrected), #{
    group: rep(["corrected", "uncorrected"], [60, 60]), bins: 40, x_label: "estimate of q",
}) + vline(truth.q)

// %% [markdown]
// ## The trade-off between frequency and penetrance
//
// Without genotypes, a commoner allele of lower penetrance explains the families almost as well. The profile surface
// shows that as a long, tilted ridge, which two separate standard errors would hide.

// %%
let untyped = fit(segregation(families, #{ inheritance: "dominant", ascertainment: "complete", frame: "nonfounders" }));
show(untyped.correlation);
plot(profile(untyped, ["q", "f"]));

// %% [markdown]
// ## Only the affected
//
// If the unaffected are never recorded, each family is one affected child, which is certain once it has been selected.
// The likelihood is flat, and the fit says so. Its estimates are merely where it started.

// %%
let cases = pedigrees(replicate(50, || annotate(nuclear(1), #{ affected: #{ "3": true } })));
let flat = fit(segregation(cases, #{ inheritance: "dominant", ascertainment: "complete" }));
flat

// %% [markdown]
// ## Which mode of inheritance?
//
// The general model frees the three chances that a parent passes the allele on, which Mendel fixes at 0, 1/2 and 1.
// A major gene should fit as well as it does, and the environmental model should not.

// %%
compare_inheritance(families, #{ ascertainment: "complete", frame: "nonfounders" })

// %% [markdown]
// ## The classical ratio
//
// Crow's sibships with cystic fibrosis, from Lange's *Mathematical and Statistical Methods for Genetic Analysis*. A
// recessive disease should affect a quarter. Each affected child becomes a proband with probability $\pi$; complete and
// single ascertainment are its two extremes.

// %%
let crow = table(#{
    sibs: [10, 9, 8, 7, 7, 7, 7, 6, 6, 5, 5, 5, 5, 4, 4, 4, 4, 3, 3, 3, 2, 2, 2, 1],
    affected: [3, 3, 4, 3, 3, 2, 1, 2, 1, 3, 3, 2, 1, 3, 3, 2, 1, 2, 2, 1, 2, 2, 1, 1],
    probands: [1, 1, 1, 2, 1, 1, 1, 1, 1, 3, 2, 1, 1, 2, 1, 1, 1, 2, 1, 1, 2, 1, 1, 1],
    families: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 5, 2, 1, 2, 4, 6, 3, 3, 10, 2, 4, 18, 9],
});
let ratios = map(#{ none: "none", complete: "complete", single: "single", estimated: #{ pi: "estimate" } }, |rule| {
    segregation_ratio(crow.sibs, crow.affected, #{ probands: crow.probands, families: crow.families, ascertainment: rule })
});
print(map(ratios, |ratio| round(ratio.estimate.p, 3)));
let quarter = lrt(fit(ratios.estimated, #{ fixed: #{ p: 0.25 } }), ratios.estimated);
quarter
