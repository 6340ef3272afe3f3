// %% [markdown]
// # Linkage disequilibrium and haplotypes
//
// Alleles at two loci are in disequilibrium when they travel together more, or less, often than chance would have them:
// $D = p_{AB} - p_A p_B$. Scaled by its largest possible size that is $D'$, and as a correlation it is $r$.

// %%
let known = ld(#{ AB: 2655, Ab: 801, aB: 170, ab: 1382 });
known

// %% [markdown]
// Mark `A` and `B` as 1 on each haplotype, and the other alleles as 0. Then $D$ is the covariance of the marks, and
// $r = D / \sqrt{p_A p_a p_B p_b}$. A positive $D$ can be at most $\min(p_A p_b, p_a p_B)$, and a negative one is bounded
// by $\min(p_A p_B, p_a p_b)$.

// %%
let a = rep([1, 1, 0, 0], [2655, 801, 170, 1382]);
let b = rep([1, 0, 1, 0], [2655, 801, 170, 1382]);
let d = mean(a * b) - mean(a) * mean(b);
#{ d: d, d_prime: d / min(mean(a) * mean(1 - b), mean(1 - a) * mean(b)), r: cor(a, b) }

// %% [markdown]
// Drift, selection and admixture make disequilibrium. An even mix of two populations, each in equilibrium, with both
// alleles at 0.9 in one and 0.1 in the other, has $D = 0.16$. Recombination then takes away a share $\theta$ of it in each
// generation, so it lasts only between close loci.

// %%
fn independent(p) { [p * p, p * (1 - p), (1 - p) * p, (1 - p) * (1 - p)] }
let admixed = ld(to_map(["AB", "Ab", "aB", "ab"], (independent(0.9) + independent(0.1)) / 2));
print("D:", format(admixed.d, 2));
let t = seq(0, 100);
let decay = [0.001, 0.02, 0.5].map(|theta| line_plot(t, admixed.d * (1 - theta)^t, #{ label: `θ = ${theta}` }));
overlay(decay, #{ x_label: "generation", y_label: "D" })

// %% [markdown]
// ## Without phase
//
// Genotypes hide the haplotypes of just one kind of person: a double heterozygote is AB/ab or Ab/aB. EM shares those
// people between the two by the current frequencies, and counts again. Rows are AA, Aa, aa, and columns BB, Bb, bb.

// %%
let n = [[143, 35, 3], [17, 5, 0], [2, 0, 0]];
let certain = [
    2 * n[0][0] + n[0][1] + n[1][0], 2 * n[0][2] + n[0][1] + n[1][2],
    2 * n[2][0] + n[2][1] + n[1][0], 2 * n[2][2] + n[2][1] + n[1][2],
];
let p = rep(0.25, 4);                                // AB, Ab, aB, ab
for step in 0..100 {
    let cis = p[0] * p[3] / (p[0] * p[3] + p[1] * p[2]);
    let counts = certain + n[1][1] * [cis, 1 - cis, 1 - cis, cis];
    p = counts / sum(counts);
}
p

// %%
let unphased = ld(n);
show(unphased);
plot(unphased);

// %% [markdown]
// A haplotype that no one is sure to carry is often estimated as 0. Then $|D'| = 1$, however little the data say, while
// $r^2$ stays small.

// %%
let rare = ld([[90, 8, 0], [2, 0, 0], [0, 0, 0]]);
[rare.d_prime, rare.r2]

// %% [markdown]
// ## Along a chromosome
//
// In simulated people the true phase is known, so we can see how well EM does without it.

// %%
set_seed(14);
let people = simulate_genotypes(500, 400, #{ chromosome: 1, spacing_kb: 5, ld_kb: 60 });
let snps = ["rs1", "rs2", "rs3", "rs4"];
let estimated = haplotype_em(people, snps);
join(estimated.table, rename(count_haplotypes(people, snps), #{ frequency: "truth" }), "haplotype")

// %%
heat_map(ld_matrix(people, 0..40), #{ title: "r² between 40 neighbours" });
plot(ld_decay(people));

// %% [markdown]
// ## Why it matters
//
// A tag with $r^2 = 0.5$ needs twice the people that the causal variant would.

// %%
let sizes = seq(500, 20000, 500);
let curves = [1, 0.5, 0.2].map(|r2| line_plot(sizes, tag_power(sizes, 0.01, #{ r2: r2 }), #{ label: `r² = ${r2}` }));
plot(overlay(curves), #{ x_label: "people", y_label: "power at 5e-8" });

// %% [markdown]
// The haplotypes of its neighbours can stand in for a variant that was not typed.

// %%
let traits = simulate_trait(people, #{ effects: #{ rs3: 0.6 } });
haplotype_test(people, ["rs1", "rs2", "rs4"], traits, "trait ~ 1", #{ family: "gaussian" })
