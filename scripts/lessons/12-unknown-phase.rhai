// %% [markdown]
// # Linkage when the phase is unknown
//
// A father is heterozygous both for a dominant disease and for a marker. Without his parents we cannot tell which marker
// allele lies beside the disease allele, so either 6 or 24 of his 30 children are recombinant.

// %%
let family = annotate(nuclear(30), #{
    affected: concat([true, false], rep([true, false, true, false], [12, 12, 3, 3])),
    marker: concat(["B/b", "b/b"], rep(["B/b", "b/b", "b/b", "B/b"], [12, 12, 3, 3])),
});
let place = #{ marker: "marker", chromosome: 1, position: 0 };
let data = study(family, place, #{ frequencies: #{ B: 0.5, b: 0.5 } });
let disease = disease_model(#{ frequency: 0.001, penetrance: [0, 1, 1] });
let result = two_point(data, disease);
result

// %% [markdown]
// The likelihood averages the two phases:
// $$L(\theta) \propto \tfrac12 \theta^6 (1 - \theta)^{24} + \tfrac12 \theta^{24} (1 - \theta)^6.$$
// Not knowing the phase costs about $\log_{10} 2$, or one child's worth of evidence.

// %%
let by_hand = log10((0.2^6 * 0.8^24 + 0.2^24 * 0.8^6) / 2 / 0.5^30);
print("by hand:", by_hand, " by peeling:", result.peak.lod);
plot(result);

// %% [markdown]
// ## EM
//
// The E step finds $w$, the chance at the current $\theta$ that the phase is coupling, under which 6 are recombinant. The
// M step divides the expected recombinants by the informative meioses: $\theta \leftarrow (6w + 24(1 - w)) / 30$. Working
// in logs keeps large families from underflowing. Do not start at 1/2, where the phases tie and EM never moves.

// %%
let theta = 0.45;
for step in 1..=3 {
    let phases = [6, 24] * log(theta) + [24, 6] * log(1 - theta);
    let w = exp(phases[0] - log_sum_exp(phases));
    theta = (6 * w + 24 * (1 - w)) / 30;
    print(`w = ${format(w, 6)}, theta = ${format(theta, 6)}`);
}

// %% [markdown]
// On any pedigree, peeling gives both expectations, even where genotypes are missing.

// %%
let climbed = fit(two_point_model(data, disease, "marker"), #{ method: "em", start: #{ theta: 0.45 } });
climbed.trace

// %% [markdown]
// ## A mate who is `Aa/bb`
//
// Now `A` is a codominant locus that the mother also carries. An `Aa` child could have had `A` from either parent, so
// only the `AA` and `aa` children show the father's gamete. The others add nothing, and counting them would be wrong.

// %%
let cross = annotate(nuclear(40), #{
    a: concat(["A/a", "A/a"], rep(["A/A", "a/a", "A/A", "a/a", "A/a", "A/a"], [12, 12, 3, 3, 5, 5])),
    marker: concat(["B/b", "b/b"], rep(["B/b", "b/b", "b/b", "B/b", "B/b", "b/b"], [12, 12, 3, 3, 5, 5])),
    affected: true,
});
// A liability class for each genotype turns the disease locus into `A` itself.
let known = disease_model(#{
    frequency: 0.5, liability: "a", penetrance: #{ "a/a": [1, 0, 0], "A/a": [0, 1, 0], "A/A": [0, 0, 1] },
});
let lab = two_point(study(cross, place, #{ frequencies: #{ B: 0.5, b: 0.5 } }), known).peak;
lab

// %% [markdown]
// EM can keep those 10 children, if it splits each between the two gametes that fit. One gamete is recombinant and one
// is not, in either phase, so each child counts as $\theta$ of a recombinant. The answer is the same, but comes more slowly.

// %%
let slower = em(#{ theta: 0.45 }, |p| {
    let w = logistic((24 - 6) * log((1 - p.theta) / p.theta));
    6 * w + 24 * (1 - w) + 10 * p.theta
}, |recombinants| #{ theta: recombinants / 40 }, #{ tol: 1e-6 });
select(slower.trace, ["iteration", "theta"])
